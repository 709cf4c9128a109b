/**
 * Tells the kinds of task apart, and names them.
 *
 * <p>Only sampled tasks are classified, until a self-sizing pool runs short of threads. Nothing
 * here keeps a task or its class reachable, and the number of kinds is bounded. This package calls
 * {@code task} and what lies below that.
 */
package dev.millrace.engine.kind;
