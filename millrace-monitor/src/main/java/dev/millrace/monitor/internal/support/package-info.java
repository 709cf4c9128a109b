/**
 * Text, JSON, thread pools and a throttled log for the rest of the module.
 *
 * <p>Every thread is a daemon. The {@code toString} of a user's task or exception is called only
 * through {@code Describer}, which limits its time. It imports no other package of this module.
 */
package dev.millrace.monitor.internal.support;
