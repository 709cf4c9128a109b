/**
 * What a task is while the pool has it: its entry in the queue, its future, its context.
 *
 * <p>A task is wrapped in a {@link dev.millrace.engine.task.QueuedTask} only if something must
 * travel with it, so a feature that is not in use costs it nothing. Hooks, handlers and the user's
 * queue see the task itself. This package calls {@code report} and what lies below that, and a
 * future reaches its pool through {@link dev.millrace.engine.task.TaskOwner}.
 */
package dev.millrace.engine.task;
