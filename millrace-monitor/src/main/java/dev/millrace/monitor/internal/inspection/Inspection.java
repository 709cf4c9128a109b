package dev.millrace.monitor.internal.inspection;

import static java.util.Comparator.comparingInt;

import dev.millrace.RegisteredPool;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.KindStats;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One reading of one pool, which scans its kinds once at most. It holds the pool: do not keep it.
 */
public final class Inspection {
  public final RegisteredPool pool;
  public final PoolSettings settings;
  public final PoolSnapshot snapshot;

  /** The counts since the last reading. */
  public final PoolSnapshot.Counts interval;

  public final long now;

  private final RecentKinds recent;
  private boolean scanned;
  private @Nullable KindWindow kinds;

  public Inspection(
      RegisteredPool pool,
      PoolSettings settings,
      PoolSnapshot snapshot,
      PoolSnapshot.Counts interval,
      RecentKinds recent,
      long now) {
    this.pool = pool;
    this.settings = settings;
    this.snapshot = snapshot;
    this.interval = interval;
    this.recent = recent;
    this.now = now;
  }

  /** Must be called at each reading. Scans the kinds if there are new failures to attribute. */
  public void begin() {
    if (recent.advance(snapshot, now)) {
      followKinds();
    }
  }

  /** Scans the kinds, so that there are recent figures by the time that they are needed. */
  public void followKinds() {
    scanKinds();
  }

  /** Returns the latest scan, which is an earlier one if the budget allows none now. */
  private @Nullable KindWindow scanKinds() {
    if (!scanned) {
      scanned = true;
      kinds = recent.scan(pool, snapshot, now);
    }
    return kinds;
  }

  public Culprit culprit(Function<Culprits, Culprit> choice) {
    KindWindow window = scanKinds();
    return window == null ? Culprit.NONE : choice.apply(new Culprits(window));
  }

  /**
   * Returns the kinds, lanes among them, that are held back and have tasks queued, those with most
   * first; or null if that is not known.
   */
  public @Nullable List<KindStats> heldBack() {
    if (!snapshot.mayHoldBack()) {
      return List.of();
    }
    KindWindow window = scanKinds();
    return window == null
        ? null
        : window.kinds.stream()
            .filter(kind -> kind.heldBack() && kind.queued() > 0)
            .sorted(comparingInt(KindStats::queued).reversed())
            .toList();
  }
}
