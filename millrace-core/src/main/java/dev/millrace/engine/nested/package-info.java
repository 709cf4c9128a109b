/**
 * Tasks that wait for tasks of their own pool.
 *
 * <p>A <em>slot</em> is the right to run one task, and each worker has one. A task that submits to
 * its own pool is a <em>parent</em>, and what it submits are its <em>children</em>. While a parent
 * waits, it lends its slot to one <em>spare</em> thread, which runs them. So a child sees none of
 * its parent's thread-locals or locks, a pool of N has N tasks under way, and its threads stay
 * under twice its maximum plus one chain of waits.
 *
 * <p>This package calls {@code worker} and what lies below that.
 */
package dev.millrace.engine.nested;
