/**
 * Text, JSON, thread pools and a throttled log for the rest of the module.
 *
 * <p>Every thread is a daemon. A user's task or its failure is turned into text only through {@code
 * Describer}, which limits its time. It imports no other package of this module.
 */
package dev.millrace.monitor.internal.support;
