/**
 * The workers: their loop, their threads, their counts, and starting and retiring them.
 *
 * <p>No task stays queued while a worker is idle or could be started. A wake-up never reaches a
 * task, and nothing that a task throws ends a worker unnoticed. This package calls {@code queue}
 * and what lies below that. Nested waits plug in through the interfaces in {@link
 * dev.millrace.engine.worker.Worker}.
 */
package dev.millrace.engine.worker;
