/**
 * Adapts a {@code WorkQueue}, or any queue that the user supplies, to the engine.
 *
 * <p>The interfaces are split by who calls them. A successful offer is a full fence, and an entry
 * leaves the queue for exactly one caller, who must then run it or end it. This package calls
 * {@code execution} and the packages below it, and asks for threads through {@link
 * dev.millrace.engine.queue.WorkerStarter}.
 */
package dev.millrace.engine.queue;
