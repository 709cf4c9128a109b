package dev.millrace.soak;

import dev.millrace.policy.Overload;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;

/** Every overload policy: ours, the JDK's and a custom handler. */
enum Policy {
  REJECT,
  BLOCK,
  BLOCK_BRIEFLY,
  DISCARD,
  CUSTOM,
  CALLER_RUNS,
  DISCARD_OLDEST,
  FALLBACK,
  JDK_ABORT,
  JDK_CALLER_RUNS,
  JDK_DISCARD,
  JDK_DISCARD_OLDEST;

  static final List<Policy> FOR_TIMERS = List.of(REJECT, BLOCK, BLOCK_BRIEFLY, DISCARD, CUSTOM);

  RejectedExecutionHandler handler() {
    return switch (this) {
      case REJECT -> Overload.reject();
      case BLOCK -> Overload.block();
      case BLOCK_BRIEFLY -> Overload.block(Duration.ofNanos(200_000));
      case DISCARD -> Overload.discard();
      case CUSTOM -> (task, pool) -> takeOver(task);
      case CALLER_RUNS -> Overload.callerRuns();
      case DISCARD_OLDEST -> Overload.discardOldest();
      case FALLBACK -> Overload.fallback(Policy::runElsewhere);
      case JDK_ABORT -> new ThreadPoolExecutor.AbortPolicy();
      case JDK_CALLER_RUNS -> new ThreadPoolExecutor.CallerRunsPolicy();
      case JDK_DISCARD -> new ThreadPoolExecutor.DiscardPolicy();
      case JDK_DISCARD_OLDEST -> new ThreadPoolExecutor.DiscardOldestPolicy();
    };
  }

  boolean runsInCaller() {
    return this == CALLER_RUNS || this == JDK_CALLER_RUNS;
  }

  boolean dropsOldest() {
    return this == DISCARD_OLDEST || this == JDK_DISCARD_OLDEST;
  }

  boolean drops(boolean isShutdown) {
    return dropsOldest()
        || this == DISCARD
        || this == JDK_DISCARD
        || (this == JDK_CALLER_RUNS && isShutdown);
  }

  private static void takeOver(Runnable task) {
    Ticket.beingOffered().handedOff = true;
    if (task instanceof Future<?> future) {
      future.cancel(false);
    }
  }

  private static void runElsewhere(Runnable task) {
    Ticket.beingOffered().handedOff = true;
    try {
      task.run();
    } catch (RuntimeException e) {
      // Thrown on, it would mean that the fallback refused the task.
      Faults.reportUnlessPlanned(e);
    }
  }
}
