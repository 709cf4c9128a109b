/**
 * Lanes: queues with limits, whose tasks the pool's workers run in turn with its plain tasks.
 *
 * <p>A named lane, a keyed executor and an isolated kind of task are all a {@link
 * dev.millrace.engine.lane.LaneQueue}. A task takes a <em>permit</em> only at the moment when a
 * thread starts it, and that thread returns the permit. So a task that leaves in any other way has
 * nothing to give back.
 *
 * <p>One lock, in {@link dev.millrace.engine.lane.Lanes}, guards all state, and is never held for
 * the user's code. This package calls {@code task} and what lies below that, and reaches the
 * workers through {@link dev.millrace.engine.lane.LaneHost}.
 */
package dev.millrace.engine.lane;
