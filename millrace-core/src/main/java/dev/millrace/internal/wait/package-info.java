/**
 * How threads wait for each other without the cost of a wake-up.
 *
 * <p>Nothing here decides whether a thread gets its element, only how soon: every wait in this
 * package is bounded, and ends in an ordinary blocking call. It calls only {@code
 * internal.support}.
 */
package dev.millrace.internal.wait;
