/**
 * {@code submit}, {@code invokeAll}, {@code invokeAny}, {@code forEach} and {@code map}.
 *
 * <p>Every future enters the pool through its public {@code execute}, as the JDK promises a
 * subclass. A bulk call leaves none of its futures pending, however it ends. For {@code forEach}
 * and {@code map}, an {@code ItemRun} keeps tasks in flight, and a {@code Feed} decides which items
 * each of them runs. {@code OrderedMap} drives one as its consumer asks for results.
 *
 * <p>This package calls {@code admission} and what lies below that.
 */
package dev.millrace.engine.future;
