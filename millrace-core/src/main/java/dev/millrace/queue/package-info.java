/**
 * {@link dev.millrace.queue.WorkQueue}, a blocking queue whose capacity can change while it is in
 * use. It is a view of the queue in {@code internal.queue}, and keeps no elements of its own.
 */
package dev.millrace.queue;
