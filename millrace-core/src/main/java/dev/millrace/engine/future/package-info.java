/**
 * {@code submit}, {@code invokeAll}, {@code invokeAny} and {@code forEach}.
 *
 * <p>Every future enters the pool through its public {@code execute}, as the JDK promises a
 * subclass. A bulk call leaves none of its futures pending, however it ends. {@code ForEach} keeps
 * tasks in flight, and a {@code Feed} decides which items each of them runs.
 *
 * <p>This package calls {@code admission} and what lies below that.
 */
package dev.millrace.engine.future;
