/**
 * Tasks that wait for tasks of their own pool.
 *
 * <p>A waiting task lends its slot to a spare thread, once, so a pool of N has N tasks under way
 * and its threads stay under twice its maximum plus one chain. Nothing here is made until a task
 * submits to its own pool or waits for it. This package calls {@code worker} and what lies below
 * that.
 */
package dev.millrace.engine.nested;
