/**
 * The blocking queue behind {@code WorkQueue} and the pools.
 *
 * <p>Start at {@link dev.millrace.internal.queue.Channel}. It keeps elements in a {@code Store}
 * (lock-free FIFO, or by priority), and parks threads in {@code IdleConsumers} and {@code
 * BlockedProducers}. When no operation is in progress:
 *
 * <ul>
 *   <li>the backlog is the number of stored elements less the number of ready consumers;
 *   <li>no consumer is parked while an element is stored;
 *   <li>no producer is parked while the backlog is below the capacity.
 * </ul>
 *
 * <p>The tests check these with {@code ChannelValidator}. This package calls only {@code
 * internal.support} and {@code internal.wait}.
 */
package dev.millrace.internal.queue;
