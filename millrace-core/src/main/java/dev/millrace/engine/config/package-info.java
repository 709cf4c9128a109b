/**
 * A pool's configuration: its fixed traits, the settings in force, and the hooks into its public
 * class.
 *
 * <p>The settings are one immutable {@link dev.millrace.engine.config.PoolConfig}, which is
 * validated when it is built. No other part keeps a copy of a value that can change. This package
 * calls nothing else in the engine.
 */
package dev.millrace.engine.config;
