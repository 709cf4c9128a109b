/**
 * Tasks that wait for tasks of their own pool.
 *
 * <p>A <em>slot</em> is the right to run one task, and each worker has one. A task that submits to
 * its own pool is a <em>parent</em>, and the submitted tasks are its <em>children</em>. A waiting
 * parent lends its slot to one <em>spare</em> thread, which runs the children. So a child sees none
 * of its parent's thread-locals or locks, a pool of N runs N tasks at a time, and the thread count
 * stays under twice the maximum plus one chain of waits.
 *
 * <p>This package calls {@code worker} and what lies below that.
 */
package dev.millrace.engine.nested;
