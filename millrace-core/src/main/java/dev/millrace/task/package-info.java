/**
 * Types for code that has tasks to run, and need not know the pool: {@link
 * dev.millrace.task.AsyncExecutor}, which every pool and lane implements; {@link
 * dev.millrace.task.TaskFuture}, a future whose outcome is set once; and what a task can implement,
 * such as {@link dev.millrace.task.Prioritized}.
 */
package dev.millrace.task;
