/**
 * Reads and checks the keys under {@code millrace} in Spring's environment, and merges a settings
 * file's with them. Not API.
 *
 * <p>Pool settings go to {@code EnvironmentSettings}, and the starter's own options to {@code
 * MillraceProperties}. An unknown key or a bad value throws a {@code SettingsException} that names
 * the key.
 *
 * <p>It touches no bean and no pool, and calls no other package of the starter.
 */
@NullMarked
package dev.millrace.spring.internal.properties;

import org.jspecify.annotations.NullMarked;
