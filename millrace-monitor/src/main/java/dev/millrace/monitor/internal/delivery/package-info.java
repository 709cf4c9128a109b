/**
 * Delivers notices to the log, to listeners and to webhooks.
 *
 * <p>Sending never blocks, and each receiver gets the notices of one alarm in order. {@code
 * Backlog} decides when a message is sent, and the receiver what goes into it. No webhook's URL,
 * secret or reply reaches a log line or an exception. It imports {@code alarm} and {@code support}.
 */
package dev.millrace.monitor.internal.delivery;
