package dev.millrace.engine.queue;

import dev.millrace.engine.report.Timings;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.StackGuard;
import java.util.Deque;
import java.util.LinkedList;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Times waits in a user's queue, which must hold the very tasks, by counting: a sampled task has
 * waited until as many tasks have left as were ahead of it.
 *
 * <p>That is the task's own wait if the queue is first in, first out. In any other order the mean
 * is still right. No task is held, so none can leak. Tasks can be taken out behind our back, so the
 * count is put right whenever the queue is found shorter than it should be.
 *
 * <p>The monitor guards the marks, whose turns rise from first to last. The queue is never called
 * under it.
 */
final class WaitTimer {
  /** A task is taken to be on its way in or out for no longer than this. */
  private static final long TRANSIT_NANOS = 5_000_000;

  /** Some queues count their elements one by one, so asking gets this small a part of the time. */
  private static final int TIME_PER_SIZE_TIME = 100;

  /** A sampled task. Its turn is how many tasks must have left before it does. */
  static final class Mark {
    final long turn;
    final long arrival;
    final int weight;

    // Not a record, whose equals() is linked on first use and so may fail.
    private Mark(long turn, long arrival, int weight) {
      this.turn = turn;
      this.arrival = arrival;
      this.weight = weight;
    }
  }

  private final BlockingQueue<?> queue;
  private final Timings timings;

  @SuppressWarnings("JdkObsolete") // An ArrayDeque loses its elements if it fails to grow.
  private final Deque<Mark> marks = new LinkedList<>();

  private final AtomicLong left = new AtomicLong();

  /** The marks whose tasks are being offered. */
  private final AtomicInteger offering = new AtomicInteger();

  /** The first mark's turn, so that most tasks leave without the monitor. */
  private volatile long firstTurn = Long.MAX_VALUE;

  private volatile long nextSizeAt = System.nanoTime();
  private long lastTurn = -1;
  private long lastLeftArrival = System.nanoTime();

  WaitTimer(BlockingQueue<?> queue, Timings timings) {
    this.queue = queue;
    this.timings = timings;
  }

  /** Marks a task if it is sampled. This goes first, since a worker may take the task at once. */
  @Nullable Mark beforeOffer(RunState pool) {
    int weight = Timings.ON ? timings.arrivals.draw() : 0;
    return weight == 0 ? null : add(weight, pool.workers());
  }

  private Mark add(int weight, int workers) {
    long now = System.nanoTime();
    long leftBefore = left.get();
    int size = -1;
    if (now - nextSizeAt >= 0) {
      size = queue.size();
      nextSizeAt = now + (System.nanoTime() - now) * TIME_PER_SIZE_TIME;
    }
    StackGuard.checkForSection();
    synchronized (this) {
      long measured = size < 0 ? Math.max(lastTurn + weight, leftBefore) : leftBefore + size;
      lastTurn = marks.isEmpty() ? measured : Math.max(measured, marks.getLast().turn + 1);
      // Tasks that are neither queued nor counted are with a worker or a submitter, or gone.
      int inTransit = offering.get() + (isLastRecent(now) ? workers : 0);
      if (size >= 0 && lastTurn - measured > inTransit) {
        skipTo(leftBefore + lastTurn - measured - inTransit);
      }
      Mark mark = new Mark(lastTurn, now, weight);
      marks.addLast(mark);
      offering.incrementAndGet();
      noteFirst();
      return mark;
    }
  }

  private boolean isLastRecent(long now) {
    return !marks.isEmpty() && now - marks.getLast().arrival <= TRANSIT_NANOS;
  }

  /** Ends an offer, and takes the mark back if its task did not get in. */
  void afterOffer(@Nullable Mark mark, boolean added) {
    if (mark == null) {
      return;
    }
    if (added) {
      timings.arrivals.recordSample(mark.arrival);
    } else {
      synchronized (this) {
        marks.removeLastOccurrence(mark);
        lastTurn -= mark.weight;
        noteFirst();
      }
    }
    offering.decrementAndGet();
  }

  /** For a worker that is about to wait: drops the marks that an empty queue proves stale. */
  void dropIfGone() {
    if (firstTurn == Long.MAX_VALUE || offering.get() > 0 || !queue.isEmpty()) {
      return;
    }
    long now = System.nanoTime();
    synchronized (this) {
      while (!marks.isEmpty() && now - marks.getFirst().arrival > TRANSIT_NANOS) {
        skipTo(marks.getFirst().turn + 1);
      }
    }
  }

  private void skipTo(long turn) {
    for (long seen = left.get(); seen < turn && !left.compareAndSet(seen, turn); ) {
      seen = left.get();
    }
    while (!marks.isEmpty() && marks.getFirst().turn < turn) {
      lastLeftArrival = marks.removeFirst().arrival;
    }
    noteFirst();
  }

  /** Counts a task that has left, and returns its mark if it had one. */
  @Nullable Mark leave() {
    long turn = left.getAndIncrement();
    return turn < firstTurn ? null : takeFirst(turn);
  }

  private synchronized @Nullable Mark takeFirst(long turn) {
    if (turn < firstTurn) {
      return null;
    }
    Mark mark = marks.removeFirst();
    lastLeftArrival = mark.arrival;
    noteFirst();
    return mark;
  }

  /** Returns how long the first of the queued tasks has waited. */
  synchronized long oldestWaitNanos() {
    long now = System.nanoTime();
    return firstTurn <= left.get()
        ? now - marks.getFirst().arrival
        : timings.waitOfUnsampled(lastLeftArrival, now);
  }

  private void noteFirst() {
    firstTurn = marks.isEmpty() ? Long.MAX_VALUE : marks.getFirst().turn;
  }
}
