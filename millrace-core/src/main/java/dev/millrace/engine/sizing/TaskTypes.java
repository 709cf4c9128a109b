package dev.millrace.engine.sizing;

import java.util.HashMap;
import java.util.Map;
import java.util.function.DoublePredicate;
import org.jspecify.annotations.Nullable;

/** How often each class of task was lately seen computing, and how often waiting. */
final class TaskTypes {
  private static final int MAX_TYPES = 32;

  /** When the sample count reaches this number, all counts are halved. */
  private static final int MEMORY = 1_000;

  private static final int MIN_SAMPLES = 10;
  private static final double MIN_SHARE = 0.1;

  private static final class Tally {
    int seen;
    int computing;
  }

  /** Keyed by class name, so that no class loader is kept reachable. */
  private final Map<String, Tally> tallies = new HashMap<>();

  private int samples;

  void record(Object task, boolean computing) {
    String type = task.getClass().getName();
    Tally tally =
        tallies.size() < MAX_TYPES
            ? tallies.computeIfAbsent(type, unused -> new Tally())
            : tallies.get(type);
    if (tally != null) {
      tally.seen++;
      tally.computing += computing ? 1 : 0;
    }
    if (++samples == MEMORY) {
      samples /= 2;
      for (Tally each : tallies.values()) {
        each.seen /= 2;
        each.computing /= 2;
      }
      tallies.values().removeIf(each -> each.seen == 0);
    }
  }

  /** Returns a type that takes a fair part of the pool's time and nearly always computes. */
  @Nullable String computingType() {
    return find(share -> share >= 0.8);
  }

  /** Returns a type that takes a fair part of the pool's time and nearly always waits. */
  @Nullable String waitingType() {
    return find(share -> share <= 0.2);
  }

  private @Nullable String find(DoublePredicate computingShare) {
    for (Map.Entry<String, Tally> type : tallies.entrySet()) {
      Tally tally = type.getValue();
      if (tally.seen >= Math.max(MIN_SAMPLES, MIN_SHARE * samples)
          && computingShare.test((double) tally.computing / tally.seen)) {
        return type.getKey();
      }
    }
    return null;
  }
}
