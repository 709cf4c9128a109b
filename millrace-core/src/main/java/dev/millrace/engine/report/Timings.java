package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.stats.TaskTimes;
import java.time.Duration;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Adds up how long sampled tasks wait and run.
 *
 * <p>A {@code WorkQueue} can hold a task in a wrapper, so there a task is sampled as it arrives and
 * carries its time along. Any other queue times the waits itself, and runs are sampled as they
 * start.
 */
public final class Timings {
  /** {@code -Dmillrace.timing=false} times no task in any pool. */
  public static final boolean ON = !"false".equalsIgnoreCase(System.getProperty("millrace.timing"));

  public final SamplingRate arrivals = new SamplingRate();
  public final SamplingRate starts = new SamplingRate();

  /** Picks the tasks whose submitter is noted, where the queue cannot hold a wrapper. */
  public final SamplingRate submitters = new SamplingRate();

  public final boolean samplesArrivals;
  public final boolean samplesStarts;

  /** Null if the caller tells the observers itself. */
  private final @Nullable EventDispatcher events;

  private final Total waits = new Total();
  private final Total runs = new Total();

  /** The arrival time of the sampled task that started most recently. Any worker writes it. */
  private volatile long lastStartedArrival = System.nanoTime();

  /** Set by submitters, and cleared by each tick. */
  private volatile boolean handlerCalled;

  /** The last tick at which handlers were queueing tasks and the pool made progress. */
  private volatile long lastHandlerEnqueue = System.nanoTime();

  private static final class Total {
    final LongAdder count = new LongAdder();

    /** With 10,000 tasks queued, a sum of nanoseconds would overflow a long in eleven days. */
    final DoubleAdder seconds = new DoubleAdder();

    void add(long nanos, int weight) {
      seconds.add(nanos / 1e9 * weight);
      count.add(weight);
    }

    Duration duration() {
      return Timings.duration(seconds.sum());
    }
  }

  static Duration duration(double seconds) {
    return Duration.ofSeconds((long) seconds, (long) (seconds % 1 * 1e9));
  }

  public Timings(PoolTraits traits, @Nullable EventDispatcher events) {
    this.events = events;
    this.samplesArrivals = ON && traits.queueKind() == PoolTraits.QueueKind.WORK_QUEUE;
    this.samplesStarts = ON && !samplesArrivals;
  }

  /** Records the wait of a task that carries the time of its arrival. */
  public void started(TaskKind kind, long arrival, int weight) {
    lastStartedArrival = arrival;
    waited(kind, System.nanoTime() - arrival, weight);
  }

  public long lastStartedArrival() {
    return lastStartedArrival;
  }

  /** Records a wait. The task must still run, so with a full heap the sample is left out. */
  public void waited(TaskKind kind, long nanos, int weight) {
    long wait = Math.max(nanos, 0);
    try {
      kind.waited(wait, weight);
      waits.add(wait, weight);
      if (events != null && events.hasObservers()) {
        events.dispatch(observer -> observer.taskWaited(wait, weight, kind::name));
      }
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure);
    }
  }

  /** Records a run, unless the heap is full. */
  public void ran(TaskKind kind, long nanos, int weight, Outcome outcome) {
    try {
      kind.ran(nanos, weight, outcome);
      runs.add(nanos, weight);
      if (events != null && events.hasObservers()) {
        events.dispatch(observer -> observer.taskRan(nanos, weight, kind::name));
      }
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure);
    }
  }

  /** Notes that a custom handler received a task, which it may queue without an arrival time. */
  public void handedToHandler() {
    if (!handlerCalled) {
      handlerCalled = true;
    }
  }

  /** Estimates the wait of an unsampled head of the queue, given a lower bound on its arrival. */
  public long waitOfUnsampled(long notBefore, long now) {
    // At a high rate, the task arrived soon after a sampled one. But rejection handlers queue tasks
    // without sampling, so the estimate starts no earlier than the last time they did so.
    return Math.min(now - notBefore, now - lastHandlerEnqueue);
  }

  public void tick(boolean progressed, long now) {
    if (handlerCalled && progressed) {
      lastHandlerEnqueue = now;
    }
    handlerCalled = false;
    arrivals.tick();
    starts.tick();
    submitters.tick();
  }

  public TaskTimes totals() {
    return new TaskTimes(waits.count.sum(), waits.duration(), runs.count.sum(), runs.duration());
  }
}
