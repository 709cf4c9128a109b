/**
 * Delivers notices to the log, to listeners and to webhooks.
 *
 * <p>Sending never blocks, and each receiver gets its notices in order. No webhook's URL, secret or
 * reply reaches a log line or an exception. It imports {@code alarm} and {@code support}.
 */
package dev.millrace.monitor.internal.delivery;
