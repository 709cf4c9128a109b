/**
 * What a scheduler adds to the engine: timers, their queue, and the policies on them.
 *
 * <p>A timer is its own future and its own entry in the timing wheel. It never starts before it is
 * due, and the runs of a periodic task never overlap. This package calls {@code admission} and what
 * lies below that.
 */
package dev.millrace.engine.schedule;
