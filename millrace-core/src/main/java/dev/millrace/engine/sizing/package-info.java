/**
 * Connects a pool to the sizing controller, and explains its size in words.
 *
 * <p>A pool is sampled from the outside, so sizing costs a task nothing. The limit stays between
 * core and maximum, and threads are started only on a helper or by the caller who changed a
 * setting. This package calls {@code worker} and what lies below that.
 */
package dev.millrace.engine.sizing;
