package dev.millrace.engine.queue;

import dev.millrace.engine.report.Timings;
import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.support.StackGuard;
import java.util.Deque;
import java.util.LinkedList;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Times waits in a user's queue, which cannot hold a wrapper with a time in it. It counts instead:
 * a sampled task has waited until as many tasks have left the queue as were ahead of it.
 *
 * <p>That is the task's own wait if the queue is first in, first out. In any other order the mean
 * is still right. This class refers to no task, so none can leak. The user may remove tasks
 * directly, so the count is corrected whenever the queue is found shorter than expected.
 *
 * <p>The monitor guards the marks, which are sorted by position. It is not held for queue calls.
 */
public final class WaitTimer {
  /** The assumed maximum delay between a queue operation and the counting of its task. */
  private static final long TRANSIT_NANOS = 5_000_000;

  /** In some queues {@code size()} takes linear time, so it gets at most 1% of the elapsed time. */
  private static final int SIZE_BACKOFF_FACTOR = 100;

  /** A sampled task. Its position is the number of tasks that must have left before it does. */
  public static final class Mark {
    final long position;
    public final long arrival;
    public final int weight;

    // Not a record, whose equals() is linked on first use and so may fail.
    private Mark(long position, long arrival, int weight) {
      this.position = position;
      this.arrival = arrival;
      this.weight = weight;
    }
  }

  /** The queue that is timed. */
  public interface Source {
    int size();

    boolean isEmpty();

    /** Returns how many threads may be taking from it. */
    int workers();
  }

  private final Source queue;
  private final Timings timings;

  @SuppressWarnings("JdkObsolete") // An ArrayDeque loses its elements if it fails to grow.
  private final Deque<Mark> marks = new LinkedList<>();

  /** The number of tasks that have left the queue. */
  final PaddedLong leftCount = new PaddedLong();

  /** The number of marks whose tasks are being offered. */
  private final AtomicInteger offering = new AtomicInteger();

  /** The first mark's position, so that most tasks leave without the monitor. */
  private volatile long firstPosition = Long.MAX_VALUE;

  private volatile long nextSizeAt = System.nanoTime();
  private long lastPosition = -1;
  private long lastLeftArrival = System.nanoTime();

  public WaitTimer(Source queue, Timings timings) {
    this.queue = queue;
    this.timings = timings;
  }

  /** Creates a mark if the task is sampled. Called first, since a worker may take it at once. */
  public @Nullable Mark beforeOffer() {
    int weight = Timings.ON ? timings.arrivals.draw() : 0;
    return weight == 0 ? null : add(weight);
  }

  private Mark add(int weight) {
    long now = System.nanoTime();
    long leftBefore = leftCount.getVolatile();
    int size = -1;
    if (now - nextSizeAt >= 0) {
      size = queue.size();
      nextSizeAt = now + (System.nanoTime() - now) * SIZE_BACKOFF_FACTOR;
    }
    StackGuard.checkForSection();
    synchronized (this) {
      long measured = size < 0 ? Math.max(lastPosition + weight, leftBefore) : leftBefore + size;
      lastPosition = marks.isEmpty() ? measured : Math.max(measured, marks.getLast().position + 1);
      // Tasks that are neither queued nor counted are with a worker or a submitter, or gone.
      int inTransit = offering.get() + (isLastRecent(now) ? queue.workers() : 0);
      if (size >= 0 && lastPosition - measured > inTransit) {
        skipTo(leftBefore + lastPosition - measured - inTransit);
      }
      Mark mark = new Mark(lastPosition, now, weight);
      marks.addLast(mark);
      offering.incrementAndGet();
      updateFirstPosition();
      return mark;
    }
  }

  private boolean isLastRecent(long now) {
    return !marks.isEmpty() && now - marks.getLast().arrival <= TRANSIT_NANOS;
  }

  /** Ends an offer, and removes the mark if the task was not added. */
  public void afterOffer(@Nullable Mark mark, boolean added) {
    if (mark == null) {
      return;
    }
    if (added) {
      timings.arrivals.recordSample(mark.arrival);
    } else {
      synchronized (this) {
        marks.removeLastOccurrence(mark);
        lastPosition -= mark.weight;
        updateFirstPosition();
      }
    }
    offering.decrementAndGet();
  }

  /** Drops stale marks if the queue is empty. A worker calls this before it waits. */
  public void dropIfGone() {
    if (firstPosition == Long.MAX_VALUE || offering.get() > 0 || !queue.isEmpty()) {
      return;
    }
    long now = System.nanoTime();
    synchronized (this) {
      while (!marks.isEmpty() && now - marks.getFirst().arrival > TRANSIT_NANOS) {
        skipTo(marks.getFirst().position + 1);
      }
    }
  }

  private void skipTo(long position) {
    long seen = leftCount.getVolatile();
    while (seen < position && !leftCount.compareAndSet(seen, position)) {
      seen = leftCount.getVolatile();
    }
    while (!marks.isEmpty() && marks.getFirst().position < position) {
      lastLeftArrival = marks.removeFirst().arrival;
    }
    updateFirstPosition();
  }

  /** Counts a task that has left, and returns its mark if it had one. */
  public @Nullable Mark removed() {
    long position = leftCount.add(1) - 1;
    return position < firstPosition ? null : takeFirst(position);
  }

  private synchronized @Nullable Mark takeFirst(long position) {
    if (position < firstPosition) {
      return null;
    }
    Mark mark = marks.removeFirst();
    lastLeftArrival = mark.arrival;
    updateFirstPosition();
    return mark;
  }

  /** Returns whether a sampled task is thought to be queued. It does not call the queue. */
  public boolean hasMarks() {
    return firstPosition != Long.MAX_VALUE;
  }

  /** Returns how long the first of the queued tasks has waited. */
  public synchronized long oldestWaitNanos() {
    long now = System.nanoTime();
    return firstPosition <= leftCount.getVolatile()
        ? now - marks.getFirst().arrival
        : timings.waitOfUnsampled(lastLeftArrival, now);
  }

  private void updateFirstPosition() {
    firstPosition = marks.isEmpty() ? Long.MAX_VALUE : marks.getFirst().position;
  }
}
