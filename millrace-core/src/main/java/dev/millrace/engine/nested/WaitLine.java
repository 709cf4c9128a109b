package dev.millrace.engine.nested;

import dev.millrace.internal.support.IntrusiveList;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Waits that were denied a spare, by depth. The monitor of {@link SpareThreads} guards it. */
final class WaitLine {
  /** Each list is oldest first, and not empty. */
  private final TreeMap<Integer, IntrusiveList<Wait>> byDepth = new TreeMap<>();

  /** For readers without the monitor. */
  private volatile boolean empty = true;

  boolean isEmpty() {
    return empty;
  }

  void add(Wait wait) {
    wait.depthInLine = wait.parent.depth;
    byDepth.computeIfAbsent(wait.depthInLine, unused -> new IntrusiveList<>()).addLast(wait);
    wait.inLine = true;
    empty = false;
  }

  void remove(Wait wait) {
    IntrusiveList<Wait> waits = wait.inLine ? byDepth.get(wait.depthInLine) : null;
    if (waits != null) {
      waits.remove(wait);
      wait.inLine = false;
      if (waits.first() == null) {
        byDepth.remove(wait.depthInLine);
        empty = byDepth.isEmpty();
      }
    }
  }

  /**
   * Returns the deepest wait, which is nearest to finishing, and among equals the oldest. Waits
   * that no longer need a spare leave on the way.
   *
   * @param mayLend a test that gives the same answer for all parents of one depth
   */
  @Nullable Wait deepest(Predicate<Parent> mayLend) {
    for (Integer depth = empty ? null : byDepth.lastKey();
        depth != null;
        depth = byDepth.lowerKey(depth)) {
      IntrusiveList<Wait> waits = Objects.requireNonNull(byDepth.get(depth));
      Wait first = waits.first();
      for (; first != null && !first.needsSpare(); first = waits.first()) {
        remove(first);
      }
      if (first != null && mayLend.test(first.parent)) {
        return first;
      }
    }
    return null;
  }
}
