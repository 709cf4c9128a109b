/**
 * Choices of how a pool behaves: what it does when it is full ({@link Overload}), whether it starts
 * a thread or queues first ({@link Growth}), when a job repeats ({@link Repeat}), and which
 * thread-bound state follows a task ({@link ContextPropagator}).
 *
 * <p>The first three are immutable and checked when they are made, so pools may share them. This
 * package uses only the JDK.
 */
package dev.millrace.policy;
