/**
 * A pool's settings as values, and as the text that files, JMX and the console use.
 *
 * <p>A {@link Setting} is one key, {@link PoolSettings} holds values for one pool, and a {@link
 * SettingsDocument} holds them for several. Give them to a builder, or to a running pool.
 *
 * <p>All of these are immutable, and each value in them is valid by itself. An unknown key or a bad
 * value throws a {@link SettingsException} that names it. Nothing here reads a file or changes a
 * pool; of the other exported packages it uses only {@link dev.millrace.policy}.
 */
package dev.millrace.settings;
