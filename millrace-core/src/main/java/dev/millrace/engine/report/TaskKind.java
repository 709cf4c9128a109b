package dev.millrace.engine.report;

import dev.millrace.stats.KindStats;
import dev.millrace.stats.TaskTimes;
import dev.millrace.task.Named;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * The figures of one kind of task, from the tasks that are sampled, and where they are submitted.
 * The monitor guards the figures, whose updates need no memory.
 */
public final class TaskKind {
  /** Gives a kind its name, and trims a stack to the frames that are the submitter's. */
  public interface Describer {
    String name(List<StackTraceElement> submitter);

    List<StackTraceElement> submitter(Throwable captured);
  }

  /**
   * The name of a kind: its key among a pool's kinds, and what reports show for a task that a
   * framework has named. Not a record, whose {@code equals} must be linked on its first use.
   */
  public static final class KindName implements Named {
    private final String name;

    public KindName(String name) {
      this.name = name;
    }

    @Override
    public String kindName() {
      return name;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof KindName that && name.equals(that.name);
    }

    @Override
    public int hashCode() {
      return name.hashCode();
    }

    @Override
    public String toString() {
      return name;
    }
  }

  /** For how long a kind shows as held back after a framework has refused one of its tasks. */
  private static final long REFUSAL_NANOS = 1_000_000_000;

  private static final long ENTRY_PRECISION_NANOS = 1_000_000_000;
  private static final long STACK_REFRESH_NANOS = 10_000_000_000L;
  private static final long MEMORY_NANOS = 10_000_000_000L;

  /**
   * Whether its class does not tell a task's kind, so that only unidentified tasks belong to it.
   */
  public final boolean isWrapper;

  /** The lane that it is, or that it was given when the pool first isolated it. */
  public volatile @Nullable Object lane;

  /** Whether its new tasks are sent to that lane. Written by the thread that samples the pool. */
  public volatile boolean isolated;

  /** Whether the pool keeps its tasks waiting. Written by the thread that samples the pool. */
  public volatile boolean heldBack;

  /** Its running tasks, in a pool of virtual threads. Other pools count them from their workers. */
  public final LongAdder running = new LongAdder();

  // When a running task last entered it, and when one was last refused in it. Any worker writes
  // them.
  private volatile long enteredAt = System.nanoTime() - Long.MAX_VALUE / 2;
  private volatile long refusedAt = enteredAt;

  private final Describer describer;
  private volatile long seenAt = System.nanoTime() - Long.MAX_VALUE / 2;
  private volatile long capturedAt = System.nanoTime() - Long.MAX_VALUE / 2;

  /** A stack that is yet to be read. That is slow, so it is left to another thread. */
  private volatile @Nullable Throwable captured;

  // Of a wrapper: the kind of its last identified task, and when that last differed from the one
  // before. Any submitter writes them.
  private volatile @Nullable TaskKind lastMember;
  private volatile long mixedAt = System.nanoTime() - Long.MAX_VALUE / 2;

  private List<StackTraceElement> submitter = List.of();
  private @Nullable String name;
  private long waits;
  private long runs;
  private long failures;
  private double waitSeconds;
  private double runSeconds;

  public TaskKind(Describer describer, boolean isWrapper) {
    this.describer = describer;
    this.isWrapper = isWrapper;
  }

  /** Notes that the calling thread is submitting a task of this kind. */
  public void submitted(long now) {
    seenAt = now;
    if (now - capturedAt >= STACK_REFRESH_NANOS) {
      capturedAt = now;
      captured = new Throwable();
    }
  }

  /** Notes that a running task has entered this kind. */
  public void entered(long now) {
    if (now - enteredAt > ENTRY_PRECISION_NANOS) { // Its cache line stays shared among the workers.
      enteredAt = now;
    }
  }

  public void refused(long now) {
    refusedAt = now;
  }

  /** Returns for how long no task has been seen to arrive or to enter. */
  public long unusedNanos(long now) {
    return Math.min(now - seenAt, now - enteredAt);
  }

  /** Notes the kind of an identified task of this wrapper's class. */
  public void identifiedAs(TaskKind member, long now) {
    TaskKind last = lastMember;
    if (last != member) {
      mixedAt = last == null || now - last.seenAt > MEMORY_NANOS ? mixedAt : now;
      lastMember = member;
    }
  }

  /** Returns the kind of an unidentified task of this class: the only one seen lately, or this. */
  public TaskKind likelyMember() {
    TaskKind last = lastMember;
    return last != null && last.seenAt - mixedAt > MEMORY_NANOS ? last : this;
  }

  /** Gives up its name, which a lane has taken. */
  public synchronized void rename(String taken) {
    name = taken.equals(name) ? null : name;
  }

  /** Returns the {@code nanoTime} of the last submission that was sampled. */
  public long seenAt() {
    return seenAt;
  }

  /** Reads a captured stack, which until then keeps the classes of its frames loaded. */
  public void resolve() {
    Throwable stack = captured;
    if (stack != null) {
      List<StackTraceElement> frames = describer.submitter(stack);
      synchronized (this) {
        submitter = frames;
      }
      captured = null;
    }
  }

  public String name() {
    resolve();
    synchronized (this) {
      name = name == null ? describer.name(submitter) : name;
      return name;
    }
  }

  public synchronized void waited(long nanos, int weight) {
    waits += weight;
    waitSeconds += nanos / 1e9 * weight;
  }

  public synchronized void ran(long nanos, int weight, Outcome outcome) {
    runs += weight;
    failures += outcome == Outcome.FAILED ? weight : 0;
    runSeconds += nanos / 1e9 * weight;
  }

  public KindStats stats(boolean isLane, int queued, int running) {
    String known = name();
    synchronized (this) {
      TaskTimes times = times();
      boolean held = heldBack || System.nanoTime() - refusedAt < REFUSAL_NANOS;
      return new KindStats(known, isLane, queued, running, runs, failures, times, held, submitter);
    }
  }

  public synchronized TaskTimes times() {
    return new TaskTimes(waits, Timings.duration(waitSeconds), runs, Timings.duration(runSeconds));
  }

  public synchronized boolean hasFigures() {
    return waits + runs > 0 || System.nanoTime() - refusedAt < REFUSAL_NANOS;
  }
}
