package dev.millrace.engine;

import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Ends the futures of many entries that have left the queue together.
 *
 * <p>Ending one runs its callbacks, and those may wait for another that has not had its turn. So if
 * the sweep stops moving, a helper thread joins in from the other end.
 */
final class Sweep {
  private static final long PATIENCE_NANOS = 2 * Housekeeper.TICK_NANOS;

  private final Engine engine;
  private final Deque<Runnable> left;
  private final Consumer<Runnable> end;
  private final AtomicLong ended = new AtomicLong();

  private Sweep(Engine engine, List<Runnable> entries, Consumer<Runnable> end) {
    this.engine = engine;
    this.left = new ConcurrentLinkedDeque<>(entries);
    this.end = end;
  }

  /** Applies {@code end}, which must not throw, to each entry once. */
  static void over(Engine engine, List<Runnable> entries, Consumer<Runnable> end) {
    if (entries.size() < 2 || entries.stream().noneMatch(entry -> hasCallbacks(engine, entry))) {
      entries.forEach(end);
      return;
    }
    Sweep sweep = new Sweep(engine, entries, end);
    Alarm watch = sweep.watch();
    for (Runnable entry = sweep.left.pollFirst(); entry != null; entry = sweep.left.pollFirst()) {
      sweep.end(entry);
    }
    watch.disarm();
  }

  private static boolean hasCallbacks(Engine engine, Runnable entry) {
    PoolFuture<?> future = engine.pairing.futureOf(entry);
    Object given = engine.departures.innermost(entry);
    return Stream.of(future == null ? null : future.submitted(), Envelope.taskOf(entry), given)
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
    long seen = ended.get();
    Alarm alarm = Alarm.of(engine.callbacks, PATIENCE_NANOS, () -> helpUnlessMovedFrom(seen));
    alarm.arm();
    return alarm;
  }

  private void helpUnlessMovedFrom(long seen) {
    if (left.isEmpty()) {
      return;
    }
    boolean stuck = ended.get() == seen;
    watch(); // This helper may get stuck too.
    if (stuck) {
      engine.lifecycle.runHeld(this::helpFromTheEnd);
    }
  }

  private void helpFromTheEnd() {
    for (Runnable entry = left.pollLast(); entry != null; entry = left.pollLast()) {
      end(entry);
    }
  }

  private void end(Runnable entry) {
    end.accept(entry);
    ended.incrementAndGet();
  }
}
