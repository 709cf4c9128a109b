/**
 * Running one task, and the end of every task.
 *
 * <p>Each task that is given to a pool passes {@link dev.millrace.engine.execution.TaskCompletion}
 * exactly once, whether it has run, was refused or was taken out of the queue. No future of the
 * pool's is left pending by a task that will not run, unless the user has that task. This package
 * calls {@code task} and what lies below that. It knows neither the queue nor the workers.
 */
package dev.millrace.engine.execution;
