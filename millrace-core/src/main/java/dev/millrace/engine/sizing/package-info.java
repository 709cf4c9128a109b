/**
 * Connects a pool to the sizing controller, and explains its size in words.
 *
 * <p>A pool is sampled by other threads, so sizing costs a task nothing. The limit stays between
 * core and maximum. Threads are started only by a helper thread or by the caller that changed a
 * setting. This package calls {@code worker} and the packages below it.
 */
package dev.millrace.engine.sizing;
