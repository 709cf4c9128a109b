package dev.millrace.monitor.internal.inspection;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.LaneKeys;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.KindStats;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Picks, from a scan, the kind or lane that causes a pool's trouble, if one stands out. */
public final class Culprits {
  /** The share with which a kind stands out. */
  private static final double MOST = 0.6;

  /** If ended tasks explain this share of the busy threads, then tasks are short. */
  private static final double TURNOVER = 0.75;

  /** Rows that add up to this multiple of the pool's own figure count some tasks twice. */
  private static final double OVERLAP = 1.25;

  /** The name under which a pool counts the kinds that it has no room for. */
  private static final String OTHERS = "(other)";

  private final KindWindow window;

  Culprits(KindWindow window) {
    this.window = window;
  }

  /**
   * Returns the cause of busy threads, a long queue or refusals. When all threads are busy, that is
   * the kind that holds them: the one with most tasks queued may only be the most frequent.
   *
   * @param recentLimit the most threads on which the recent tasks can have run
   */
  public Culprit ofCongestion(
      PoolSnapshot snapshot, PoolSettings settings, boolean allThreadsBusy, int recentLimit) {
    KindStats queued = standingOut(KindStats::queued, requireNonNullElse(snapshot.queued(), 0));
    if (queued != null && (!allThreadsBusy || waitsForItsLimit(queued, settings))) {
      return Culprit.withQueue(queued);
    }
    if (!allThreadsBusy) {
      return Culprit.NONE;
    }
    // Short tasks make the threads of one moment a matter of chance, so their times decide.
    int active = Math.max(requireNonNullElse(snapshot.activeThreads(), 0), 1);
    int lately = Math.min(active, recentLimit);
    double ended = total(window::meanThreads, active);
    boolean tasksAreShort = ended >= TURNOVER * lately;
    ToDoubleFunction<KindStats> threads = tasksAreShort ? window::meanThreads : KindStats::running;
    KindStats holder = standingOut(threads, tasksAreShort ? lately : active);
    if (holder != null && holder.running() + holder.queued() > 0) {
      return tasksAreShort
          ? Culprit.of(
              holder,
              "takes %s%% of the threads' time"
                  .formatted(Math.round(100 * threads.applyAsDouble(holder) / ended)))
          : Culprit.of(holder, "holds " + part(holder.running(), active, "busy thread"));
    }
    boolean floods =
        queued != null
            && window.kinds.stream()
                .allMatch(
                    kind ->
                        kind.equals(queued)
                            || threads.applyAsDouble(kind) < threads.applyAsDouble(queued));
    return queued != null && floods ? Culprit.withQueue(queued) : Culprit.NONE;
  }

  /** Returns the kind that has most of the pool's recent failures. */
  public Culprit ofFailures(double poolFailures) {
    KindStats failing = standingOut(window::recentFailures, poolFailures);
    if (failing == null) {
      return Culprit.NONE;
    }
    // The kinds' counts may be estimates, and their window is a little longer than the pool's.
    double total = Math.max(total(window::recentFailures, poolFailures), poolFailures);
    boolean all = window.recentFailures(failing) >= total;
    return Culprit.of(failing, all ? "has all of the failures" : "has most of the failures");
  }

  private static boolean waitsForItsLimit(KindStats kind, PoolSettings settings) {
    if (kind.heldBack() || !kind.isLane() || !settings.lanes().contains(kind.name())) {
      return kind.heldBack();
    }
    LaneKeys keys = LaneKeys.of(kind.name());
    return kind.running() >= settings.get(keys.maxConcurrency()).orElse(Integer.MAX_VALUE);
  }

  /** Returns the kind that has most of the figure's total, or of the pool's if that is more. */
  private @Nullable KindStats standingOut(ToDoubleFunction<KindStats> figure, double ofPool) {
    double least = MOST * Math.max(total(figure, ofPool), ofPool);
    return window.kinds.stream()
        .max(comparingDouble(figure))
        .filter(kind -> least > 0 && figure.applyAsDouble(kind) >= least)
        .filter(kind -> !kind.name().equals(OTHERS))
        .orElse(null);
  }

  /**
   * A named task in a lane counts under both, so the rows cannot simply be added. The sum is taken
   * unless it is well over what the pool has, which shows that they overlap.
   */
  private double total(ToDoubleFunction<KindStats> figure, double ofPool) {
    double lanes = window.kinds.stream().filter(KindStats::isLane).mapToDouble(figure).sum();
    double sum = window.kinds.stream().mapToDouble(figure).sum();
    return sum > OVERLAP * ofPool ? Math.max(lanes, sum - lanes) : sum;
  }

  private static String part(int count, int of, String noun) {
    return Text.number(count) + " of " + Text.count(Math.max(of, count), noun);
  }
}
