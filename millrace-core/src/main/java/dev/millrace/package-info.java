/**
 * Thread pools and schedulers that fit wherever the JDK's do.
 *
 * <p>Start with {@link dev.millrace.MillraceExecutor#builder}, {@link
 * dev.millrace.MillraceScheduler#builder} or {@link dev.millrace.Pools}. {@link
 * dev.millrace.PoolRegistry} lists the pools that are alive, and a {@link dev.millrace.Tuner} keeps
 * them in line with a source of settings.
 */
package dev.millrace;
