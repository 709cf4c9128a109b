package dev.millrace.engine;

import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Text;
import dev.millrace.policy.Overload;
import dev.millrace.policy.Overload.Kind;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Gives exactly one outcome to a task that the pool has no place for. */
public final class Overflow {
  /** By exact class: a subclass may do anything, and is a custom handler. */
  private static final Map<Class<?>, Overload> JDK_POLICIES =
      Map.of(
          ThreadPoolExecutor.AbortPolicy.class, Overload.reject(),
          ThreadPoolExecutor.CallerRunsPolicy.class, Overload.callerRuns(),
          ThreadPoolExecutor.DiscardPolicy.class, Overload.discard(),
          ThreadPoolExecutor.DiscardOldestPolicy.class, Overload.discardOldest());

  private final Engine engine;
  private final boolean holdsTimers;
  private volatile RejectedExecutionHandler handler;

  final RoomWaits roomWaits;

  Overflow(Engine engine, Setup setup) {
    this.engine = engine;
    this.holdsTimers = setup.queueKind == Setup.QueueKind.TIMERS;
    this.handler = setup.handler;
    this.roomWaits = new RoomWaits(engine);
  }

  /** Returns the handler as the user gave it. */
  public RejectedExecutionHandler handler() {
    return handler;
  }

  void setHandler(RejectedExecutionHandler handler) {
    this.handler = handler;
  }

  /** Throws if a handler would break a promise of such a pool. */
  public static void checkHandler(
      RejectedExecutionHandler handler, Setup setup, boolean byPriority) {
    String conflict =
        conflictOf(
            Objects.requireNonNull(handler, "whenFull"), setup, byPriority, setup.queueCapacity);
    if (conflict != null) {
      throw new IllegalArgumentException(
          "whenFull(" + Text.oneLine(policyOf(handler)) + ") cannot be combined with " + conflict);
    }
  }

  /** Returns what about such a pool rules a handler out, and why; or null. */
  static @Nullable String conflictOf(
      RejectedExecutionHandler handler, Setup setup, boolean byPriority, int capacity) {
    Kind kind = kindOf(handler);
    boolean boundedTimers =
        setup.queueKind == Setup.QueueKind.TIMERS
            && (setup.safeChoices || capacity < Integer.MAX_VALUE);
    boolean runsElsewhere = kind == Kind.CALLER_RUNS || kind == Kind.FALLBACK;
    if (kind == Kind.DISCARD_OLDEST && (byPriority || boundedTimers)) {
      return (byPriority ? "byPriority" : "a scheduler") + ": it would drop the most urgent task";
    }
    if (runsElsewhere && boundedTimers) {
      return "a scheduler: it would run a task before it is due";
    }
    return runsElsewhere && setup.single
        ? "a single-thread pool: it would run a task on a second thread"
        : null;
  }

  static @Nullable Overload policyOf(RejectedExecutionHandler handler) {
    return handler instanceof Overload ours ? ours : JDK_POLICIES.get(handler.getClass());
  }

  private static @Nullable Kind kindOf(RejectedExecutionHandler handler) {
    Overload policy = policyOf(handler);
    return policy == null ? null : policy.kind();
  }

  void handle(Runnable entry, @Nullable PoolFuture<?> future) {
    Count outcome;
    try {
      outcome = decide(entry, future);
    } catch (Throwable refusal) {
      countRefusal(entry);
      throw refusal;
    }
    if (outcome == null) {
      return;
    }
    Envelope.stopWaiting(entry);
    if (outcome == Count.DROPPED) {
      drop(entry);
      return;
    }
    count(outcome);
    if (outcome == Count.RAN_IN_CALLER) {
      engine.runner.runInCaller(entry);
    } else if (outcome != Count.HANDED_OFF) {
      // Its future ended first. A completion service publishes that only when the wrapper ends.
      engine.departures.cancel(entry);
      engine.submissions.passHooks(entry);
    }
  }

  void countRefusal(Runnable entry) {
    Envelope.stopWaiting(entry);
    count(Count.REJECTED);
  }

  private void count(Count outcome) {
    engine.figures.count(outcome);
    if (outcome.compareTo(Count.REJECTED) >= 0) {
      FlightEvents.rejection(engine, outcome);
    }
  }

  /** Returns the task's outcome, or null if it got into the pool after all. Throws to refuse it. */
  private @Nullable Count decide(Runnable entry, @Nullable PoolFuture<?> future) {
    SubmittedFuture<?> submitted = future == null ? null : future.submitted();
    Batch<?> batch = submitted == null ? null : submitted.batch;
    RejectedExecutionHandler current = handler;
    Overload policy = policyOf(current);
    Kind kind = policy == null ? null : policy.kind();
    if (batch != null && batch.feed(entry, future, kind == Kind.REJECT || kind == Kind.BLOCK)) {
      return null;
    }
    if (submitted != null && submitted.isDone()) {
      return submitted.outcome(); // Its batch gave up on it, or its time ran out.
    }
    if (policy == null) {
      return handTo(current, entry, future);
    }
    // The JDK's own policies drop anything, which a constructor pool has to keep to.
    boolean dropsAny = current != policy && !engine.safeChoices;
    if (!engine.state.isRunning()) {
      // Of the JDK's policies, only one throws after shutdown.
      if (current != policy && kind != Kind.REJECT && (dropsAny || isDroppable(entry))) {
        return Count.DROPPED;
      }
      throw refusal("it is shut down", "Submit tasks before shutdown.");
    }
    return switch (policy.kind()) {
      case REJECT -> throw refusalWhenFull("");
      case CALLER_RUNS -> Count.RAN_IN_CALLER;
      case DISCARD -> discard(entry, dropsAny);
      case DISCARD_OLDEST -> displaceOldest(entry, future, dropsAny);
      case BLOCK -> block(entry, future, policy);
      case FALLBACK -> fallBack(entry, policy);
    };
  }

  private boolean isDroppable(Runnable entry) {
    return !engine.departures.strandsWaiter(entry);
  }

  private Count discard(Runnable entry, boolean dropsAny) {
    if (dropsAny || isDroppable(entry)) {
      return Count.DROPPED;
    }
    throw refusalWhenFull("dropping it would leave its CompletableFuture incomplete; ");
  }

  private @Nullable Count displaceOldest(
      Runnable entry, @Nullable PoolFuture<?> future, boolean dropsAny) {
    while (engine.state.isRunning()) {
      Runnable oldest = engine.queue.removeOldest(dropsAny ? null : this::isDroppable);
      if (oldest != null) {
        drop(oldest);
      }
      if (engine.admission.tryAdmit(entry, future)) {
        return null;
      }
      if (oldest == null && engine.state.isRunning()) {
        return discard(entry, dropsAny);
      }
    }
    return decide(entry, future);
  }

  private @Nullable Count block(Runnable entry, @Nullable PoolFuture<?> future, Overload policy) {
    long nanos = policy.timeout().map(TimeUnit.NANOSECONDS::convert).orElse(Deadline.FOREVER);
    Deadline patience = new Deadline(nanos);
    SubmittedFuture<?> submitted = future == null ? null : future.submitted();
    if (submitted != null) {
      submitted.waitsForRoom = true;
    }
    boolean admitted =
        roomWaits.await(
            entry,
            future,
            patience,
            () -> handler != policy || (submitted != null && submitted.isDone()));
    if (submitted != null) {
      submitted.waitsForRoom = false;
    }
    if (admitted) {
      return null;
    }
    if (Thread.currentThread().isInterrupted()) {
      throw refusalWhenFull("the wait for room was interrupted; ");
    }
    if (patience.isOver()) {
      throw refusalWhenFull("there was no room within " + Text.duration(nanos) + "; ");
    }
    return decide(entry, future);
  }

  /** Returns null if the handler has put the task back. */
  private @Nullable Count handTo(
      RejectedExecutionHandler custom, Runnable entry, @Nullable PoolFuture<?> future) {
    Runnable task = Envelope.taskOf(entry);
    Envelope.stopWaiting(entry);
    if (future instanceof SubmittedFuture) {
      // Many handlers put the task into the queue themselves.
      future.travelsAs(task == future ? null : task);
      future.storedAt(ChannelTaskQueue.SOMEWHERE, 0);
    }
    engine.timings.handedToHandler();
    engine.bareContexts.beforeHandler(entry);
    try (HandlerCall call = new HandlerCall(engine.queueView(), task)) {
      custom.rejectedExecution(task, engine.host().pool());
      return call.hasPutBack() ? null : Count.HANDED_OFF;
    } catch (Throwable refusal) {
      engine.bareContexts.takeBack(entry);
      throw refusal;
    }
  }

  private Count fallBack(Runnable entry, Overload policy) {
    Envelope.stopWaiting(entry);
    Executor fallback = policy.executor().orElseThrow();
    fallback.execute(engine.departures.forExport(entry, fallback));
    return Count.HANDED_OFF;
  }

  private void drop(Runnable entry) {
    count(Count.DROPPED);
    engine.departures.drop(
        entry, engine.state.isRunning() ? "the pool was full" : "the pool is shut down");
    engine.lifecycle.tryTerminate();
  }

  RejectedExecutionException refusalWhenFull(String prefix) {
    String queue = " (" + engine.queue.view().size() + " of " + engine.queue.capacity() + ")";
    if (holdsTimers) {
      return refusal(
          prefix + "its queue of pending timers is full" + queue,
          "Cancel the timers that are no longer needed, or raise queueCapacity.");
    }
    int threads = engine.state.workers();
    int max = engine.crew.sizes().limit();
    String busy =
        threads < max
            ? "it has " + threads + " of " + max + " threads, could not start another,"
            : threads == 1 ? "its 1 thread is busy" : "all " + threads + " threads are busy";
    return refusal(
        prefix + busy + " and the queue is full" + queue,
        "Raise queueCapacity or the thread count, or choose another whenFull policy.");
  }

  private RejectedExecutionException refusal(String reason, String advice) {
    String figures =
        engine.state.isRunning()
            ? ""
            : " ("
                + engine.figures.threads()
                + " threads, "
                + engine.queue.view().size()
                + " queued, "
                + engine.figures.completedTasks()
                + " completed)";
    return new RejectedExecutionException(
        engine.label() + " refused a task: " + reason + figures + ". " + advice);
  }
}
