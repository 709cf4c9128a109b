package dev.millrace.engine;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A pool's workers and their counts, readable without a lock.
 *
 * <p>Each worker has a seat, in which it alone counts. A seat outlives its worker and is reused, so
 * totals never have to be moved and can never be seen to fall. The monitor guards seating.
 */
final class Roster {
  private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);

  /** A cache line of unused cells on each side of the counts. */
  private static final int PADDING = 8;

  /** A stack through {@code nextVacant}, so that a worker can leave when the heap is full. */
  private @Nullable Seat vacant;

  /** The newest of all seats ever made; the rest follow through {@code older}. */
  private volatile @Nullable Seat newest;

  private volatile int size;
  private final AtomicInteger largestSize = new AtomicInteger();

  static final class Seat {
    private final long[] cells = new long[2 * PADDING + Count.CANCELLED.index() + 1];
    private final @Nullable Seat older;
    private volatile @Nullable Worker worker;
    private @Nullable Seat nextVacant;

    /** The task that was last seen running. If the housekeeper and the sizer race, either wins. */
    private volatile @Nullable Sighting sighting;

    /** The housekeeper's own: the task whose worker it found ready, yet still busy with it. */
    private @Nullable Sighting finishing;

    private Seat(@Nullable Seat older) {
      this.older = older;
    }

    /** For the seat's worker alone. */
    void count(Count outcome) {
      int cell = PADDING + outcome.index();
      CELL.setVolatile(cells, cell, cells[cell] + 1);
    }

    long total(Count outcome) {
      return (long) CELL.getVolatile(cells, PADDING + outcome.index());
    }

    /** Returns how many tasks have ended here, which is also the number of the one that runs. */
    long completed() {
      return total(Count.SUCCEEDED) + total(Count.FAILED) + total(Count.CANCELLED);
    }

    /** For the seat's worker alone; null while it is an idle spare. */
    void show(@Nullable Worker own) {
      worker = own;
    }

    @Nullable Worker worker() {
      return worker;
    }

    /**
     * Returns when the running task was first seen, which is now if nobody has seen it yet. That is
     * how a task gets an age without a clock being read for it.
     */
    long sight(long now) {
      long task = completed();
      Worker seated = worker;
      Sighting seen = sighting;
      if (seated == null || seated.thread.isWaiting() || !seated.isActive()) {
        return now;
      }
      if (seen == null || seen.task() != task) {
        seen = new Sighting(task, now);
        sighting = seen;
      }
      return seen.since();
    }

    /** Returns how long ago the task of this number was first seen running; 0 if it never was. */
    long ageNanos(long task, long now) {
      Sighting seen = sighting;
      return seen != null && seen.task() == task ? Math.max(now - seen.since(), 0) : 0;
    }
  }

  private record Sighting(long task, long since) {}

  /** Links the call site that counts a task's end. */
  static void preload() {
    new Seat(null).count(Count.SUCCEEDED);
  }

  synchronized Seat add(Worker worker) {
    Seat seat = vacant;
    if (seat == null) {
      seat = new Seat(newest);
      newest = seat;
    }
    vacant = seat.nextVacant;
    seat.worker = worker;
    size++;
    return seat;
  }

  synchronized void remove(Seat seat) {
    seat.worker = null;
    seat.sighting = null;
    seat.nextVacant = vacant;
    vacant = seat;
    size--;
  }

  /** Called once a worker's thread has really started. */
  void noteSize() {
    largestSize(Math.max(size, 1));
  }

  /** Returns the number of threads: the workers, and the spares whether lent or idle. */
  int size() {
    return size;
  }

  /** Returns the largest size, having recorded one that the caller saw, so that it never falls. */
  int largestSize(int seen) {
    int largest = largestSize.get();
    while (largest < seen && !largestSize.compareAndSet(largest, seen)) {
      largest = largestSize.get();
    }
    return Math.max(largest, seen);
  }

  /** Returns how many tasks have ended on a worker in this way. */
  long total(Count outcome) {
    long total = 0;
    if (outcome.compareTo(Count.CANCELLED) <= 0) {
      for (Seat seat = newest; seat != null; seat = seat.older) {
        total += seat.total(outcome);
      }
    }
    return total;
  }

  /** Returns how many tasks have ended on a worker in any way. */
  long completed() {
    return total(Count.SUCCEEDED) + total(Count.FAILED) + total(Count.CANCELLED);
  }

  /** For the housekeeper: returns {@link #completed}, and sights the task of each worker. */
  long look(long now) {
    long total = 0;
    for (Seat seat = newest; seat != null; seat = seat.older) {
      total += seat.completed();
      seat.sight(now);
    }
    return total;
  }

  /**
   * For the housekeeper: counts the workers that have counted as idle for a tick, since their
   * future is complete, while a hook or a callback of that same task holds them up.
   */
  int countHeldUp(long now) {
    int heldUp = 0;
    for (Seat seat = newest; seat != null; seat = seat.older) {
      long task = seat.completed();
      Worker worker = seat.worker;
      if (worker == null || !worker.isReady() || !worker.isActive()) {
        seat.finishing = null;
      } else if (seat.finishing == null || seat.finishing.task() != task) {
        seat.finishing = new Sighting(task, now);
      } else if (now - seat.finishing.since() >= Housekeeper.TICK_NANOS) {
        heldUp++;
      }
    }
    return heldUp;
  }

  /** Returns all seats, vacant or not. */
  List<Seat> seats() {
    List<Seat> seats = new ArrayList<>();
    for (Seat seat = newest; seat != null; seat = seat.older) {
      seats.add(seat);
    }
    return seats;
  }

  /** Tests the workers and the spares that are lent, until one passes. */
  boolean any(Predicate<Worker> test) {
    for (Seat seat = newest; seat != null; seat = seat.older) {
      Worker worker = seat.worker;
      if (worker != null && test.test(worker)) {
        return true;
      }
    }
    return false;
  }

  void forEach(Consumer<Worker> action) {
    any(
        worker -> {
          action.accept(worker);
          return false;
        });
  }

  /** Has every worker that waits for a task think again. */
  void wakeAllWaiting() {
    wakeWaiting(Integer.MAX_VALUE);
  }

  /** Wakes up to this many of the workers that wait for a task. It allocates nothing. */
  void wakeWaiting(int atMost) {
    int left = atMost;
    for (Seat seat = newest; seat != null && left > 0; seat = seat.older) {
      Worker worker = seat.worker;
      left -= worker != null && worker.thread.wakeIfWaiting() ? 1 : 0;
    }
  }

  /** Counts the workers and lent spares that pass a test. */
  int count(Predicate<Worker> test) {
    int[] count = {0};
    forEach(worker -> count[0] += test.test(worker) ? 1 : 0);
    return count[0];
  }
}
