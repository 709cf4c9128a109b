/**
 * Accepts a new task: it goes to a worker, into the queue, or to the overload policy.
 *
 * <p>When a submission returns, its task will run or has ended; when it throws, the task will not
 * run. A pool refuses a task as full only if it was at its limit both before and after the queue
 * refused it. This package calls {@code nested}, {@code sizing} and what lies below those.
 */
package dev.millrace.engine.admission;
