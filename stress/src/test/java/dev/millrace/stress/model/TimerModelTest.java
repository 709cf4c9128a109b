package dev.millrace.stress.model;

import static dev.millrace.stress.model.Models.checkLinearizable;
import static dev.millrace.stress.model.Models.expect;
import static dev.millrace.stress.model.Models.explore;
import static dev.millrace.stress.model.Models.together;

import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.stress.BareTimer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The timer queue. An injected clock gives it one stripe. On the system's clock, which stands still
 * under Lincheck, each thread adds to a stripe of its own.
 *
 * <p>A poll reads the clock and the stripes one after another, so it may pass over a timer that
 * arrives or falls due during the call. So linearizability is checked on one stripe with one thread
 * moving the clock, and several stripes are checked for the bound and for giving out each timer
 * once. {@code size()} and {@code peek()} are exact only at rest. Waiting is left to jcstress:
 * Lincheck lets a park return unasked, and a consumer then finds the timer by itself.
 */
@Timeout(1_800)
class TimerModelTest {
  /** Deadlines up to four steps fall into the heap and into two levels of the wheel. */
  private static final long STEP_NANOS = 6_000_000;

  private static final List<Integer> FIRST_DEADLINES = List.of(0, 1, 3);

  @Test
  void timersLeaveInDeadlineOrderAndNeverEarly() {
    checkLinearizable(Operations.class, SortedList.class);
  }

  @Test
  void tiesBetweenStripesLeaveOnceEach() {
    explore(
        () -> {
          TimerQueue timers = new TimerQueue(null, () -> {});
          Timer first = addAt(timers, 0);
          Timer[] added = new Timer[2];
          Timer[] taken = new Timer[3];
          together(
              () -> {
                added[0] = addAt(timers, 0);
                taken[0] = timers.poll();
              },
              () -> {
                added[1] = addAt(timers, 0);
                taken[1] = timers.poll();
              });
          taken[2] = timers.poll();
          expect(List.of(taken).containsAll(List.of(first, added[0], added[1])), "each leaves");
          expect(timers.isEmpty(), "none is left");
        });
  }

  @Test
  void timerIsEitherRemovedOrGivenOut() {
    explore(
        () -> {
          AtomicLong clock = new AtomicLong();
          TimerQueue timers = new TimerQueue(clock::get, () -> {});
          Timer contested = addAt(timers, 3);
          Timer later = addAt(timers, 4);
          clock.set(4 * STEP_NANOS); // The poll must move both down the wheel.
          boolean[] removed = new boolean[1];
          Timer[] taken = new Timer[1];
          together(() -> removed[0] = timers.remove(contested), () -> taken[0] = timers.poll());
          expect(taken[0] == (removed[0] ? later : contested), "exactly one of them gets it");
          expect(timers.size() == (removed[0] ? 0 : 1), "the size is exact at rest");
        });
  }

  @Test
  void lastPlaceGoesToOneProducer() {
    explore(
        () -> {
          TimerQueue timers = new TimerQueue(null, () -> {});
          timers.setCapacity(2);
          addAt(timers, 0);
          Models.Part producer = () -> addAt(timers, 0);
          together(producer, producer);
          expect(timers.snapshot().size() == 2, "the bound is used and holds");
        });
  }

  private static Timer addAt(TimerQueue timers, int step) {
    Timer timer = new BareTimer(step * STEP_NANOS);
    timers.add(timer);
    return timer;
  }

  public static final class Operations {
    private final AtomicLong clock = new AtomicLong();
    private final TimerQueue timers = new TimerQueue(clock::get, () -> {});
    private final List<Timer> first = new ArrayList<>();

    public Operations() {
      FIRST_DEADLINES.forEach(step -> first.add(addAt(timers, step)));
    }

    @Operation
    public void add(@Param(gen = IntGen.class, conf = "0:4") int step) {
      addAt(timers, step);
    }

    @Operation
    public boolean remove(@Param(gen = IntGen.class, conf = "0:2") int which) {
      return timers.remove(first.get(which));
    }

    @Operation(nonParallelGroup = "clock")
    public Integer pollAfter(@Param(gen = IntGen.class, conf = "0:2") int steps) {
      clock.addAndGet(steps * STEP_NANOS);
      Timer timer = timers.poll();
      return timer == null ? null : (int) (timer.deadline() / STEP_NANOS);
    }

    @Validate
    public void sizeAgreesWithContents() {
      expect(timers.size() == timers.snapshot().size(), "the size is exact at rest");
    }
  }

  public static final class SortedList {
    /** One of the first timers, by its index, or with -1 one that was added later. */
    private record Pending(int step, int which) {}

    private final List<Pending> pending = new ArrayList<>();
    private int now;

    public SortedList() {
      FIRST_DEADLINES.forEach(step -> pending.add(new Pending(step, pending.size())));
    }

    public void add(int step) {
      pending.add(new Pending(step, -1));
      pending.sort(Comparator.comparingInt(Pending::step));
    }

    public boolean remove(int which) {
      return pending.removeIf(timer -> timer.which() == which);
    }

    public Integer pollAfter(int steps) {
      now += steps;
      return pending.isEmpty() || pending.get(0).step() > now ? null : pending.remove(0).step();
    }
  }
}
