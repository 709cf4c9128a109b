/**
 * {@code submit}, {@code invokeAll}, {@code invokeAny} and {@code forEach}.
 *
 * <p>Every future enters the pool through its public {@code execute}, as the JDK promises a
 * subclass. A bulk call leaves none of its futures pending, however it ends. This package calls
 * {@code admission} and what lies below that.
 */
package dev.millrace.engine.future;
