package dev.millrace.stress.search.round;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;

/** Which passes of one step are held, and for how long. */
final class Hold {
  private enum Until {
    /** Some microseconds have passed. */
    MOMENT_HAS_PASSED,
    /** The other threads have taken some steps. */
    OTHERS_HAVE_MOVED,
    /** The other threads have taken no step for a while. */
    OTHERS_ARE_IDLE,
    /** The housekeeper has had one or two ticks. */
    TICK_HAS_PASSED
  }

  private static final long LIMIT_FOR_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  final Step step;
  private final Until until;
  private final int firstPass;
  private final int passesHeld;
  private final long nanos;
  private final int stepsOfOthers;
  private final AtomicInteger passes = new AtomicInteger();
  private final Queue<String> heldThreads = new ConcurrentLinkedQueue<>();

  Hold(Step step, int expectedPasses, Choices choices) {
    this.step = step;
    until = drawKind(choices);
    firstPass = (int) (choices.fraction() * expectedPasses);
    passesHeld = until == Until.TICK_HAS_PASSED ? 1 : choices.oneOf(1, 1, 2, 6);
    Duration time =
        switch (until) {
          case MOMENT_HAS_PASSED -> choices.micros(2, 500);
          case OTHERS_HAVE_MOVED -> Duration.ofMillis(1);
          case OTHERS_ARE_IDLE -> Duration.ofMillis(choices.oneOf(1, 1, 3));
          case TICK_HAS_PASSED -> choices.micros(55_000, 130_000);
        };
    nanos = time.toNanos();
    stepsOfOthers = 1 << choices.between(0, 7);
  }

  private static Until drawKind(Choices choices) {
    if (choices.oneIn(60)) {
      return Until.TICK_HAS_PASSED; // It costs as much time as several rounds.
    }
    return choices.oneIn(3)
        ? choices.oneOf(Until.MOMENT_HAS_PASSED, Until.OTHERS_HAVE_MOVED)
        : Until.OTHERS_ARE_IDLE;
  }

  /** Counts a pass, and returns whether it is to be held. */
  boolean appliesToNextPass() {
    int pass = passes.getAndIncrement();
    return pass >= firstPass && pass < firstPass + passesHeld;
  }

  boolean wasApplied() {
    return !heldThreads.isEmpty();
  }

  /** Holds the calling thread. An interrupt does not end that, and stays set. */
  void holdCurrentThread(LongSupplier steps) {
    long start = System.nanoTime();
    long stepsAtStart = steps.getAsLong();
    heldThreads.add(Thread.currentThread().getName());
    switch (until) {
      case MOMENT_HAS_PASSED -> Pause.yieldFor(nanos);
      case OTHERS_HAVE_MOVED -> {
        while (steps.getAsLong() - stepsAtStart < stepsOfOthers
            && System.nanoTime() - start < nanos) {
          Thread.yield();
        }
      }
      case OTHERS_ARE_IDLE -> {
        long seen;
        do {
          seen = steps.getAsLong();
          sleep(nanos);
        } while (steps.getAsLong() != seen && System.nanoTime() - start < LIMIT_FOR_IDLE_NANOS);
      }
      case TICK_HAS_PASSED -> sleep(nanos);
    }
  }

  private static void sleep(long nanos) {
    boolean interrupted = false;
    long end = System.nanoTime() + nanos;
    for (long left = nanos; left > 0; left = end - System.nanoTime()) {
      try {
        TimeUnit.NANOSECONDS.sleep(left);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public String toString() {
    String length =
        switch (until) {
          case MOMENT_HAS_PASSED, TICK_HAS_PASSED -> "for " + nanos / 1_000 + " us";
          case OTHERS_HAVE_MOVED -> "for " + stepsOfOthers + " steps of other threads";
          case OTHERS_ARE_IDLE -> "until the other threads were idle";
        };
    return "%s: %s %s, from pass %d".formatted(step, heldThreads, length, firstPass + 1);
  }
}
