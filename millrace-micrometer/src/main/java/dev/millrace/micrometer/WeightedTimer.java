package dev.millrace.micrometer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.distribution.HistogramSnapshot;
import java.util.Optional;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;

/**
 * Records samples in a standard timer, each of which stands for several tasks.
 *
 * <p>A {@link Timer} takes no weight, so a sample is recorded once for each of its tasks. With tiny
 * tasks that would cost more than they do. At the first sample above {@link #MAX_REPEATS}, the
 * timer is therefore replaced, permanently, by a {@link FunctionTimer} of the same name, which has
 * the count and the sum but no maximum.
 *
 * <p>A timer for which the application has configured a histogram or percentiles always stays: they
 * were asked for, and Prometheus cannot expose a histogram and a summary under one name.
 */
final class WeightedTimer {
  /** Reached at about 250,000 tasks a second, where the repeats take a few percent of a CPU. */
  static final int MAX_REPEATS = 128;

  /** UNDECIDED moves to one of the others, once. */
  private enum State {
    UNDECIDED,
    KEPT,
    REPLACED
  }

  private final MeterSet meters;
  private final Timer timer;
  private final String description;
  private final FunctionTimer.Builder<WeightedTimer> replacement;

  /** Written under the lock on this. */
  private volatile State state = State.UNDECIDED;

  // What the replacement reads.
  private final LongAdder count = new LongAdder();
  private final DoubleAdder totalNanos = new DoubleAdder();

  private WeightedTimer(MeterSet meters, Timer timer, String name, Tags tags, String description) {
    this.meters = meters;
    this.timer = timer;
    this.description = description;
    replacement =
        FunctionTimer.builder(name, this, t -> t.count.sum(), t -> t.totalNanos.sum(), NANOSECONDS)
            .tags(tags)
            .description(description);
  }

  /** Registers the timer. Returns nothing if other code has registered it. */
  static Optional<WeightedTimer> register(
      MeterSet meters, String name, Tags tags, String description) {
    return meters
        .add(description, Timer.builder(name).tags(tags).description(description)::register)
        .map(timer -> new WeightedTimer(meters, timer, name, tags, description));
  }

  void record(long nanos, int weight) {
    if (weight > MAX_REPEATS && state == State.UNDECIDED) {
      decide();
    }
    if (state == State.REPLACED) {
      count.add(weight);
      totalNanos.add((double) nanos * weight);
    } else {
      for (int i = 0; i < weight; i++) {
        timer.record(nanos, NANOSECONDS);
      }
    }
  }

  private synchronized void decide() {
    if (state != State.UNDECIDED) {
      return;
    }
    HistogramSnapshot shape = timer.takeSnapshot();
    if (shape.histogramCounts().length > 0 || shape.percentileValues().length > 0) {
      state = State.KEPT;
      return;
    }
    state = State.REPLACED;
    // The replacement starts from the timer's totals. A sample that another worker is repeating
    // just now can be
    // cut short, which is far less than the error of sampling at this rate.
    count.add(timer.count());
    totalNanos.add(timer.totalTime(NANOSECONDS));
    meters.remove(timer);
    meters.add(description, replacement::register);
  }
}
