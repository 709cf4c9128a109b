/**
 * What a pool reports about itself.
 *
 * <p>The records are immutable snapshots or events: start at {@link PoolStats} for the counts,
 * {@link TaskTimes} for the times and {@link SizingAdvice} for the size. A {@link PoolObserver}
 * receives events as they happen, and {@link PoolMXBean} is the view through JMX. This package uses
 * only the JDK.
 */
package dev.millrace.stats;
