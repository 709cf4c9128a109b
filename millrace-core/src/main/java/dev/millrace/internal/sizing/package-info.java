/**
 * Chooses the thread limit of a self-sizing pool. Start at {@link Controller}: a {@link Sample}
 * goes in, and a limit and sometimes a {@link Decision} come out.
 *
 * <ul>
 *   <li>{@link Demand} says how far the limit rises, and {@link DecayingPeak} how soon it falls.
 *   <li>{@link OverloadDetector} and {@link FalseAlarmCheck} tell whether a rise slows the tasks.
 *   <li>{@link Throttle} keeps the limit below the demand while more threads do not help. Its
 *       {@link KneeSearch} finds the best limit by {@link Experiment}s.
 * </ul>
 *
 * <p>After every sample the limit is within its {@link Bounds}. Nothing here reads a clock, starts
 * a thread or is thread-safe, so the same samples and seed give the same decisions, and the tests
 * run it in simulated time. It calls only the JDK.
 */
package dev.millrace.internal.sizing;
