package dev.millrace.policy;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a pool does with a task when all its threads are busy and its queue is full.
 *
 * <pre>{@code
 * MillraceExecutor pool =
 *     MillraceExecutor.builder("imports")
 *         .queueCapacity(100)
 *         .whenFull(Overload.block(Duration.ofSeconds(5)))
 *         .build();
 * }</pre>
 *
 * <p>After shutdown, every one of these refuses the task with a {@link RejectedExecutionException}.
 * A dropped task that is a future is cancelled. A Millrace pool carries a policy out itself, and
 * counts and logs what happens; in any other pool it works as a plain handler. A policy is
 * immutable, so pools may share it.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class Overload implements RejectedExecutionHandler {
  /** The policies. */
  public enum Kind {
    /** See {@link #reject}. */
    REJECT,
    /** See {@link #callerRuns}. */
    CALLER_RUNS,
    /** See {@link #discard}. */
    DISCARD,
    /** See {@link #discardOldest}. */
    DISCARD_OLDEST,
    /** See {@link #block()}. */
    BLOCK,
    /** See {@link #fallback(Executor)}. */
    FALLBACK
  }

  /** How often a submitter that is blocked in another library's pool checks for a shutdown. */
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final Kind kind;
  private final @Nullable Duration timeout;
  private final @Nullable Executor executor;

  private Overload(Kind kind, @Nullable Duration timeout, @Nullable Executor executor) {
    this.kind = kind;
    this.timeout = timeout;
    this.executor = executor;
  }

  /**
   * {@return the policy that throws a {@link RejectedExecutionException} to the submitter} The
   * message gives the reason. This is the builders' default.
   */
  public static Overload reject() {
    return new Overload(Kind.REJECT, null, null);
  }

  /**
   * {@return the policy that runs the task on the thread that submitted it} In a lane that limits
   * concurrency or rate, and for a task with a key, the submitter waits as under {@link #block()}
   * instead.
   */
  public static Overload callerRuns() {
    return new Overload(Kind.CALLER_RUNS, null, null);
  }

  /**
   * {@return the policy that drops the new task} The task of a {@code
   * CompletableFuture.supplyAsync} or the like is refused with an exception instead, since nobody
   * could wake a thread that waits for it.
   */
  public static Overload discard() {
    return new Overload(Kind.DISCARD, null, null);
  }

  /**
   * {@return the policy that drops the task that has waited longest} It passes over those that
   * {@link #discard} would refuse. If there is no other, it treats the new task as {@code discard}
   * does.
   */
  public static Overload discardOldest() {
    return new Overload(Kind.DISCARD_OLDEST, null, null);
  }

  /**
   * {@return the policy that makes the submitter wait for room} Shutdown or an interrupt ends the
   * wait with a {@link RejectedExecutionException}, and the interrupt status stays set.
   *
   * <p>A task that submits to its own full pool does not deadlock it. If no other worker could make
   * room, a pool made with the builder runs the new task on an extra thread while the submitter
   * waits, and one made with a constructor rejects it.
   */
  public static Overload block() {
    return new Overload(Kind.BLOCK, null, null);
  }

  /**
   * As {@link #block()}, with a time limit.
   *
   * @param timeout a positive time, after which the submitter gets a {@link
   *     RejectedExecutionException}
   * @return the policy
   * @throws IllegalArgumentException if the time-out is zero or negative
   */
  public static Overload block(Duration timeout) {
    if (Objects.requireNonNull(timeout, "timeout").isNegative() || timeout.isZero()) {
      throw new IllegalArgumentException("block's timeout must be positive, but was " + timeout);
    }
    return new Overload(Kind.BLOCK, timeout, null);
  }

  /**
   * Gives the task to another executor.
   *
   * @param executor takes what the pool has no room for. If it throws, the submitter gets the
   *     exception.
   * @return the policy
   */
  public static Overload fallback(Executor executor) {
    return new Overload(Kind.FALLBACK, null, Objects.requireNonNull(executor, "executor"));
  }

  /** {@return which policy this is} */
  public Kind kind() {
    return kind;
  }

  /** {@return the time limit of {@link #block(Duration)}, or nothing for any other policy} */
  public Optional<Duration> timeout() {
    return Optional.ofNullable(timeout);
  }

  /** {@return the executor of {@link #fallback(Executor)}, or nothing for any other policy} */
  public Optional<Executor> executor() {
    return Optional.ofNullable(executor);
  }

  /**
   * Carries the policy out through the pool's public methods.
   *
   * @param task what the pool has no room for
   * @param pool any pool, the JDK's too
   * @throws RejectedExecutionException if the pool is shut down, or this policy refuses the task
   */
  @Override
  public void rejectedExecution(Runnable task, ThreadPoolExecutor pool) {
    if (pool.isShutdown()) {
      throw refusal(pool, "it is shut down");
    }
    switch (kind) {
      case REJECT -> throw refusal(pool, "its threads are busy and its queue is full");
      case CALLER_RUNS -> task.run();
      case DISCARD -> drop(task, pool);
      case DISCARD_OLDEST -> displaceOldest(task, pool);
      case BLOCK -> waitForRoom(task, pool);
      case FALLBACK -> executor().orElseThrow().execute(task);
    }
  }

  private void waitForRoom(Runnable task, ThreadPoolExecutor pool) {
    long limit = timeout == null ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(timeout);
    long start = System.nanoTime();
    try {
      while (!pool.getQueue().offer(task, Math.min(limit, POLL_NANOS), TimeUnit.NANOSECONDS)) {
        if (pool.isShutdown()) {
          throw refusal(pool, "it was shut down during the wait for room");
        }
        if (System.nanoTime() - start >= limit) {
          throw refusal(pool, "there was no room within " + timeout);
        }
        if (pool.getPoolSize() == 0) {
          pool.execute(task); // Its last thread has timed out, and only execute starts another.
          return;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw refusal(pool, "the wait for room was interrupted");
    }
    if (pool.isShutdown() && pool.remove(task)) {
      throw refusal(pool, "it was shut down during the wait for room");
    }
    if (pool.getPoolSize() == 0 && pool.remove(task)) {
      pool.execute(task);
    }
  }

  private static void displaceOldest(Runnable task, ThreadPoolExecutor pool) {
    for (Runnable queued : pool.getQueue()) {
      if (!(queued instanceof AsynchronousCompletionTask) && pool.getQueue().remove(queued)) {
        drop(queued, pool);
        pool.execute(task);
        return;
      }
    }
    drop(task, pool);
  }

  private static void drop(Runnable task, ThreadPoolExecutor pool) {
    if (task instanceof AsynchronousCompletionTask) {
      throw refusal(
          pool, "it is full, and dropping the task would leave its CompletableFuture incomplete");
    }
    if (task instanceof Future<?> future) {
      future.cancel(false);
    }
  }

  private static RejectedExecutionException refusal(ThreadPoolExecutor pool, String reason) {
    return new RejectedExecutionException(pool + " refused a task: " + reason + ".");
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Overload that
        && kind == that.kind
        && Objects.equals(timeout, that.timeout)
        && Objects.equals(executor, that.executor);
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, timeout, executor);
  }

  @Override
  public String toString() {
    return switch (kind) {
      case REJECT -> "reject";
      case CALLER_RUNS -> "callerRuns";
      case DISCARD -> "discard";
      case DISCARD_OLDEST -> "discardOldest";
      case BLOCK -> timeout == null ? "block" : "block(" + timeout + ")";
      case FALLBACK -> "fallback(" + executor + ")";
    };
  }
}
