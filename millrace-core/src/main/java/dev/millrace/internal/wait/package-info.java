/**
 * How threads wait for each other without the cost of a wake-up: by spinning, backing off, or
 * standing by. Every such wait is bounded, or ends once the other thread stops making progress.
 * This package calls only {@code internal.support}.
 */
package dev.millrace.internal.wait;
