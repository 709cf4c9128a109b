/**
 * The workers: their loop, their threads, their counts, and starting and retiring them.
 *
 * <p>A {@code PooledWorker} keeps one thread, and a {@code VirtualWorker} takes a new one for each
 * task. Each has a registry of its own.
 *
 * <p>No task stays queued while a worker is idle or could be started. A wake-up never reaches a
 * task, and nothing that a task throws ends a worker unnoticed. This package calls {@code queue}
 * and what lies below that. Nested waits plug in through the interfaces in {@link
 * dev.millrace.engine.worker.Worker}.
 */
package dev.millrace.engine.worker;
