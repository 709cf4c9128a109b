package dev.millrace.engine.sizing;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.helper.SingleFlight;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.internal.sizing.Decision;
import dev.millrace.internal.sizing.Window;
import dev.millrace.stats.SizingDecision;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A pool's latest sizing decisions. The listener receives them in order and one at a time; if it
 * falls more than {@link #KEPT} behind, it misses the oldest. The monitor guards all fields.
 */
final class DecisionLog {
  private static final int KEPT = 64;

  /** If no task has ended for this long, the advice reports a stall rather than the maximum. */
  private static final double STALL_SECONDS = 3;

  /** A decision. Its text is built on demand, so that starting a pool does not pay for it. */
  record Entry(Instant time, Decision decision, int cpus, int max) {
    Advisor.Verdict verdict() {
      Preload.beforeFirstUse(Advisor.class.getNestMembers());
      return new Advisor(decision.evidence(), cpus).explain(decision, max);
    }

    /** Returns whether this decision still explains the size better than the latest samples do. */
    boolean stillStands(Sampler seen, PoolConfig config) {
      Preload.beforeFirstUse(DecisionLog.class.getNestMembers());
      Window recent = seen.recent();
      boolean backlogged = seen.wasBacklogged();
      boolean stalled = recent.completed() == 0 && recent.seconds() >= STALL_SECONDS;
      boolean fits =
          switch (decision.cause()) {
            case IDLE -> seen.wasIdle();
            case NO_BACKLOG -> !backlogged && recent.isBacklogged();
            case BACKLOG -> backlogged;
            case MAXIMUM -> backlogged && !stalled;
            case CPUS, OVERLOAD, SEARCH -> backlogged || recent.isBacklogged();
          };
      return fits && max == config.max && decision.to() >= config.core;
    }

    SizingDecision published(String pool) {
      Advisor.Verdict verdict = verdict();
      return new SizingDecision(
          pool,
          time,
          decision.from(),
          decision.to(),
          verdict.reason(),
          new Advisor(decision.evidence(), cpus).evidence(),
          verdict.explanation());
    }
  }

  private final String poolName;
  private final SingleFlight delivery;
  private final EventDispatcher events;
  private final Deque<Entry> entries = new ArrayDeque<>(0);
  private final Deque<Entry> undelivered = new ArrayDeque<>(0);
  private @Nullable Consumer<? super SizingDecision> listener;

  DecisionLog(
      String poolName,
      HelperExecutor reports,
      EventDispatcher events,
      @Nullable Consumer<? super SizingDecision> listener) {
    this.poolName = poolName;
    this.delivery = new SingleFlight(reports);
    this.events = events;
    this.listener = listener;
  }

  synchronized void add(Entry entry) {
    append(entries, entry);
    if (listener != null) {
      append(undelivered, entry);
      requestDelivery();
    }
  }

  synchronized List<Entry> entries() {
    return List.copyOf(entries);
  }

  /** Clears the listener, which may keep the pool reachable. */
  synchronized void close() {
    listener = null;
  }

  private static void append(Deque<Entry> list, Entry entry) {
    if (list.size() == KEPT) {
      list.removeFirst();
    }
    list.addLast(entry);
  }

  private synchronized void requestDelivery() {
    Consumer<? super SizingDecision> target = listener;
    if (target != null && !undelivered.isEmpty()) {
      delivery.request(0, () -> deliverNext(target), this::requestDelivery);
    }
  }

  private void deliverNext(Consumer<? super SizingDecision> target) {
    Entry next;
    synchronized (this) {
      next = undelivered.removeFirst();
    }
    try {
      target.accept(next.published(poolName));
    } catch (Throwable fromListener) {
      events.userCodeThrew("The onSizing listener", fromListener);
    }
  }
}
