/** Pools from a YAML or properties file, retuned when it changes. Start at {@link SettingsFile}. */
@NullMarked
package dev.millrace.config;

import org.jspecify.annotations.NullMarked;
