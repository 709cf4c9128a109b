package dev.millrace.engine;

import dev.millrace.internal.support.Deadline;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Ends the futures of many entries that have left the queue together.
 *
 * <p>Ending one runs its callbacks, and those may wait for another that has not had its turn. So if
 * the sweep stops moving, a helper thread joins in from the other end.
 *
 * <p>A constructor pool hands some tasks back with their futures pending, and a callback may wait
 * for one of those too. Its caller therefore runs no callback itself, and waits for the helpers
 * only until they have ended or are all blocked.
 */
final class Sweep {
  private static final long PATIENCE_NANOS = 2 * Housekeeper.TICK_NANOS;
  private static final long START_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** If this many are blocked, another is unlikely to free them. */
  private static final int MAX_AWAITED_HELPERS = 3;

  private final Engine engine;
  private final Deque<Runnable> left;
  private final Consumer<Runnable> end;
  private final CountDownLatch unfinished;
  private final Set<Thread> helpers = ConcurrentHashMap.newKeySet();

  private Sweep(Engine engine, List<Runnable> entries, Consumer<Runnable> end) {
    this.engine = engine;
    this.left = new ConcurrentLinkedDeque<>(entries);
    this.end = end;
    this.unfinished = new CountDownLatch(entries.size());
  }

  /** Applies {@code end}, which must not throw, to each entry once. */
  static void over(Engine engine, List<Runnable> entries, Consumer<Runnable> end) {
    if (entries.size() < 2 || entries.stream().noneMatch(entry -> hasCallbacks(engine, entry))) {
      entries.forEach(end);
      return;
    }
    Sweep sweep = new Sweep(engine, entries, end);
    Alarm watch = sweep.watch();
    boolean handsOver =
        !engine.safeChoices && !entries.stream().allMatch(engine.departures::isNeverHandedOver);
    if (handsOver) {
      sweep.leaveToHelpers();
    }
    // Helpers that are blocked, perhaps on a lock of the caller's, do the rest when they can.
    if (!handsOver || sweep.helpers.isEmpty()) {
      sweep.drain(sweep.left::pollFirst);
      watch.disarm();
    }
  }

  /** Returns when the helpers have finished or are all blocked, or if none could be started. */
  private void leaveToHelpers() {
    engine.callbacks.postAlways(() -> help(left::pollFirst));
    Deadline forFirstHelper = new Deadline(START_NANOS);
    boolean interrupted = false;
    for (long seen = unfinished.getCount(); seen > 0; seen = unfinished.getCount()) {
      try {
        if (!unfinished.await(PATIENCE_NANOS, TimeUnit.NANOSECONDS)
            && unfinished.getCount() == seen
            && (helpers.isEmpty() ? forFirstHelper.remainingNanos() <= 0 : areAllBlocked())) {
          break;
        }
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean areAllBlocked() {
    return (left.isEmpty() || helpers.size() >= MAX_AWAITED_HELPERS)
        && helpers.stream().noneMatch(helper -> helper.getState() == Thread.State.RUNNABLE);
  }

  private static boolean hasCallbacks(Engine engine, Runnable entry) {
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    Object given = engine.departures.innermost(entry);
    Object payload = future == null ? null : future.task();
    return Stream.of(
                future == null ? null : future.submitted(), Envelope.taskOf(entry), given, payload)
            .anyMatch(Sweep::callsBack)
        || engine.decorators.mayHideFuture(given);
  }

  /** A future that no pool of ours made may have listeners, or a {@code done()} of the user's. */
  private static boolean callsBack(@Nullable Object task) {
    return task instanceof SubmittedFuture<?> ours
        ? ours.hasCallbacks()
        : task instanceof Future && !(task instanceof PoolFuture);
  }

  private Alarm watch() {
    long seen = unfinished.getCount();
    Alarm alarm = Alarm.of(engine.callbacks, PATIENCE_NANOS, () -> helpUnlessMovedFrom(seen));
    alarm.arm();
    return alarm;
  }

  private void helpUnlessMovedFrom(long seen) {
    if (left.isEmpty()) {
      return;
    }
    boolean stuck = unfinished.getCount() == seen;
    watch(); // This helper may get stuck too.
    if (stuck) {
      help(left::pollLast);
    }
  }

  private void help(Supplier<@Nullable Runnable> next) {
    helpers.add(Thread.currentThread());
    try {
      engine.lifecycle.runHeld(() -> drain(next));
    } finally {
      helpers.remove(Thread.currentThread());
    }
  }

  private void drain(Supplier<@Nullable Runnable> next) {
    for (Runnable entry = next.get(); entry != null; entry = next.get()) {
      end.accept(entry);
      unfinished.countDown();
    }
  }
}
