package dev.millrace.engine;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Times waits in a user's queue, which must hold the very tasks, by counting: a sampled task has
 * waited until as many tasks have left as were ahead of it.
 *
 * <p>That is the task's own wait if the queue is first in, first out. In any other order the mean
 * is still right. No task is held, so none can leak. The monitor guards the marks, whose turns
 * never fall from first to last.
 */
final class QueueMarks {
  /** A task can be on its way to a worker for this long, and so neither queued nor counted. */
  private static final long TRANSIT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** A sampled task. Its turn is how many tasks must have left before it does. */
  static final class Mark {
    final long turn;
    final long arrival;
    final int weight;

    private Mark(long turn, long arrival, int weight) {
      this.turn = turn;
      this.arrival = arrival;
      this.weight = weight;
    }
  }

  private final Deque<Mark> marks = new ArrayDeque<>(0);
  private final AtomicLong left = new AtomicLong();

  /** The first mark's turn, so that most tasks leave without the monitor. */
  private volatile long firstTurn = Long.MAX_VALUE;

  private long lastLeftArrival = System.nanoTime();

  /** Returns how many tasks have left. Read it before the queue's size, which it is added to. */
  long left() {
    return left.get();
  }

  /** Marks a task that is about to be offered. */
  synchronized Mark add(long turn, long now, int weight) {
    // Older marks that are not ahead of it are of tasks that were removed behind our back.
    while (!marks.isEmpty()
        && marks.getLast().turn >= turn
        && now - marks.getLast().arrival > TRANSIT_NANOS) {
      marks.removeLast();
    }
    Mark mark =
        new Mark(marks.isEmpty() ? turn : Math.max(turn, marks.getLast().turn), now, weight);
    marks.addLast(mark);
    noteFirst();
    return mark;
  }

  /** Takes back the mark of a task that did not get in. */
  synchronized void cancel(Mark mark) {
    marks.removeLastOccurrence(mark);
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

  /** Returns when the first of the queued tasks arrived, or just before. */
  synchronized long oldestArrival() {
    // A task with no mark came at a high rate, and so soon after one that had one.
    return firstTurn <= left.get() ? marks.getFirst().arrival : lastLeftArrival;
  }

  private void noteFirst() {
    firstTurn = marks.isEmpty() ? Long.MAX_VALUE : marks.getFirst().turn;
  }
}
