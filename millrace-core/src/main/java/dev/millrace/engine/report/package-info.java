/**
 * A pool's reporting: counts, timings, the log, failures, observers and JFR events.
 *
 * <p>No failure is silent: it reaches the listener, a reader of its future, or else the log.
 * Whatever is kept for later is bounded, and nothing that a listener or a logger throws reaches the
 * pool. This package calls {@code state}, {@code helper} and {@code config}.
 */
package dev.millrace.engine.report;
