/**
 * Time for tests: {@link dev.millrace.time.ManualClock}, which a builder takes in place of the
 * system's clock.
 */
package dev.millrace.time;
