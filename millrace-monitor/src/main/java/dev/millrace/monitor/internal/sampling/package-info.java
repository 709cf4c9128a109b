/**
 * Reads every pool at intervals. {@code Sampler} owns the monitor's thread, and keeps a {@code
 * MonitoredPool} for each live pool, with its history, recent failures and alarms.
 *
 * <p>Pools are held weakly, and what is kept for each is bounded. It imports {@code alarm}, {@code
 * inspection} and {@code support}.
 */
package dev.millrace.monitor.internal.sampling;
