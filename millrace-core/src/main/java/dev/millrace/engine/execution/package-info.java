/**
 * Runs a task, and ends every task.
 *
 * <p>Each task that is given to a pool passes through {@link
 * dev.millrace.engine.execution.TaskCompletion} exactly once, whether it ran, was refused or was
 * removed. A task that will not run leaves no pool future pending, unless it is handed to the user.
 * This package calls {@code task} and the packages below it, but not the queue or the workers.
 */
package dev.millrace.engine.execution;
