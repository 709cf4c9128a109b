/**
 * The engine's side of a queue: a {@code WorkQueue}, or any queue of the user's.
 *
 * <p>The interfaces are split by who calls them. A successful offer is a full fence, and an entry
 * leaves the queue for exactly one caller, who must then run it or end it. This package calls
 * {@code execution} and what lies below that, and asks for threads through {@link
 * dev.millrace.engine.queue.WorkerStarter}.
 */
package dev.millrace.engine.queue;
