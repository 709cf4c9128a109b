/**
 * The delay queue behind the scheduler and the pools' time-outs.
 *
 * <p>Start at {@link dev.millrace.internal.timer.TimerQueue}. It spreads timers over {@code
 * Stripe}s, each a lock and a hierarchical timing {@code Wheel}, and parks consumers in {@code
 * LeaderFollowers}. When no operation is in progress:
 *
 * <ul>
 *   <li>a pending timer is in exactly one heap or bucket, and records its slot there;
 *   <li>a stripe's earliest time is no later than any of its deadlines;
 *   <li>if a consumer is parked, a leader wakes by the first deadline, or another consumer is in a
 *       {@code BriefWait}.
 * </ul>
 *
 * <p>On a manual clock, the {@code Advancer} moves a {@code ManualTime} and lets each queue's
 * timers through its {@code TimerGate}, and a leader has no deadline of its own.
 *
 * <p>The tests check these with {@code TimerQueueValidator}. Only {@code TimerQueue} and {@code
 * Stripe} are preloaded. The other classes may be first used with a full heap or stack, so they
 * must have no static initialiser, and an {@code assert} would give them one. This package calls
 * only {@code internal.support} and {@code internal.wait}.
 */
package dev.millrace.internal.timer;
