/**
 * The representation of a task inside the pool: its queue entry, its future and its context.
 *
 * <p>A task is wrapped in a {@link dev.millrace.engine.task.QueuedTask} only if it has data to
 * carry, so unused features cost nothing. Hooks, handlers and the user's queue see the task itself.
 * This package calls {@code report} and what lies below that, and a future reaches its pool through
 * {@link dev.millrace.engine.task.TaskOwner}.
 */
package dev.millrace.engine.task;
