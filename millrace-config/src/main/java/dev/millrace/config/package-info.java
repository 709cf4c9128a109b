/**
 * Pools from a YAML or properties file, retuned when it changes. Start at {@link SettingsFile}.
 *
 * <p>{@code FilePoller} decides when the file has finished changing, {@link SettingsParser}
 * flattens either format into keys, and {@code internal.SettingsApplier} applies them. A file that
 * is invalid or unreadable changes no pool. The package calls only core's public classes, SnakeYAML
 * and {@code internal}.
 */
@NullMarked
package dev.millrace.config;

import org.jspecify.annotations.NullMarked;
