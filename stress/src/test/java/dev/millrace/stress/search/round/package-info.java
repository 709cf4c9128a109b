/**
 * Runs a scenario once, with some threads held, and checks what became of its tasks.
 *
 * <p>Code that runs inside the core's methods never parks: that would use up, or make up, a permit
 * of {@code LockSupport}, and so invent or hide a lost wake-up. It yields or waits on a monitor.
 */
package dev.millrace.stress.search.round;
