package dev.millrace.engine;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.stats.TaskTimes;
import java.time.Duration;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;

/**
 * Adds up how long sampled tasks wait and run.
 *
 * <p>Our own queue can hold a task in an {@link Envelope}, so there a task is drawn as it arrives
 * and carries its time along. In a user's queue waits are timed by {@link QueueMarks}, and a timer
 * knows when it was due; for those two, runs are drawn as they start.
 */
public final class Timings {
  /** {@code -Dmillrace.timing=false} times no task in any pool. */
  static final boolean ON = !"false".equalsIgnoreCase(System.getProperty("millrace.timing"));

  final Sampling arrivals = new Sampling();
  final Sampling starts = new Sampling();

  /** Whether tasks are drawn as they arrive, and stamped. */
  final boolean stampsArrivals;

  /** Whether tasks are drawn as they start. */
  final boolean drawsStarts;

  private final Engine engine;
  private final Total waits = new Total();
  private final Total runs = new Total();

  /** When the sampled task that started last had arrived. Any worker writes it. */
  private volatile long lastStartedArrival = System.nanoTime();

  /** Set by submitters, and cleared by the housekeeper. */
  private volatile boolean handlerCalled;

  /** Written by the housekeeper. */
  private volatile long fedByHandlersAt = System.nanoTime();

  private static final class Total {
    final LongAdder count = new LongAdder();

    /** Behind a queue of 10,000, a sum of nanoseconds would overflow a long in eleven days. */
    final DoubleAdder seconds = new DoubleAdder();

    void add(long nanos, int weight) {
      seconds.add(nanos / 1e9 * weight);
      count.add(weight);
    }

    Duration duration() {
      double sum = seconds.sum();
      return Duration.ofSeconds((long) sum, (long) (sum % 1 * 1e9));
    }
  }

  Timings(Engine engine) {
    this.engine = engine;
    this.stampsArrivals = ON && engine.queue instanceof ChannelTaskQueue;
    this.drawsStarts = ON && !stampsArrivals;
  }

  /** A stamped task starts. */
  void started(Envelope envelope, long now) {
    lastStartedArrival = envelope.arrival;
    waited(now - envelope.arrival, envelope.weight);
  }

  long lastStartedArrival() {
    return lastStartedArrival;
  }

  /** Records a wait. A worker holds a task here, so with a full heap the sample is left out. */
  void waited(long nanos, int weight) {
    long wait = Math.max(nanos, 0);
    try {
      waits.add(wait, weight);
      if (hasObservers()) {
        engine.audience.tell(observer -> observer.taskWaited(wait, weight));
      }
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure);
    }
  }

  /** Records a run, unless the heap is full. */
  void ran(long nanos, int weight) {
    try {
      runs.add(nanos, weight);
      if (hasObservers()) {
        engine.audience.tell(observer -> observer.taskRan(nanos, weight));
      }
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure);
    }
  }

  private boolean hasObservers() {
    return !engine.audience.observers.current().isEmpty();
  }

  /** A custom handler has got a task. Many put it into the queue themselves, with no time on it. */
  void handedToHandler() {
    if (!handlerCalled) {
      handlerCalled = true;
    }
  }

  /** Estimates the wait of a first task that has no time, given an instant before it arrived. */
  long waitOfUnsampled(long notBefore, long now) {
    // At a high rate it came soon after a sampled one. While handlers feed the queue, none may
    // have.
    return Math.min(now - notBefore, now - fedByHandlersAt);
  }

  void tick(boolean progressed, long now) {
    if (handlerCalled && progressed) {
      fedByHandlersAt = now;
    }
    handlerCalled = false;
    arrivals.tick();
    starts.tick();
  }

  /** Returns the sums so far. */
  public TaskTimes totals() {
    return new TaskTimes(waits.count.sum(), waits.duration(), runs.count.sum(), runs.duration());
  }

  /** Returns how long the task that has waited longest has waited. */
  public Duration oldestQueuedAge() {
    boolean known = ON || engine.queue instanceof TimerTaskQueue;
    return Duration.ofNanos(known ? Math.max(engine.queue.oldestWaitNanos(this), 0) : 0);
  }
}
