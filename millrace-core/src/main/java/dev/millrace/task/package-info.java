/**
 * What a task can extend or implement: {@link dev.millrace.task.TaskFuture}, a future whose outcome
 * is set once, and {@link dev.millrace.task.Prioritized}. Neither calls a pool or needs one.
 */
package dev.millrace.task;
