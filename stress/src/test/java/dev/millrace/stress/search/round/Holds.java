package dev.millrace.stress.search.round;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Applies one round's holds, and records the steps that its threads take. */
final class Holds {
  /** How often each step was taken in this round. */
  final Map<Step, Integer> passes = new ConcurrentHashMap<>();

  private final List<Hold> planned;
  private final AtomicLong steps = new AtomicLong();

  // Guarded by the monitor.
  private int threadsHeld;
  private int holdsBegun;

  /**
   * Picks a few of the given steps. Each is ranked by a hash of itself and the seed, so a replay
   * picks the same ones even if chance has changed the other candidates. Writes rank higher than
   * reads, since most races lie between a check and the write that relies on it.
   */
  Holds(long seed, Map<Step, Integer> candidates) {
    record Ranked(Step step, double rank, Choices choices) {}
    planned =
        candidates.keySet().stream()
            .map(
                step -> {
                  Choices own = new Choices(seed + step.toString().hashCode());
                  return new Ranked(step, own.fraction() * (step.leadsToRead() ? 5 : 1), own);
                })
            .sorted(Comparator.comparingDouble(Ranked::rank))
            .limit(new Choices(seed).oneOf(2, 4, 8, 12))
            .map(pick -> new Hold(pick.step(), candidates.get(pick.step()), pick.choices()))
            .toList();
  }

  void pass(Step step) {
    steps.incrementAndGet();
    passes.merge(step, 1, Integer::sum);
    for (Hold hold : planned) {
      if (hold.step.equals(step) && hold.appliesToNextPass()) {
        begin();
        hold.holdCurrentThread(steps::get);
        end();
      }
    }
  }

  private synchronized void begin() {
    threadsHeld++;
    holdsBegun++;
    notifyAll();
  }

  private synchronized void end() {
    threadsHeld--;
    notifyAll();
  }

  /** Waits until a thread is held, or for the given time. */
  synchronized void awaitHold(int millis) throws InterruptedException {
    int begun = holdsBegun;
    for (int left = millis; left > 0 && threadsHeld == 0 && holdsBegun == begun; left--) {
      wait(1);
    }
  }

  /** Waits until no thread is held, or for the given time. */
  synchronized void awaitRelease(int millis) throws InterruptedException {
    for (int left = millis; left > 0 && threadsHeld > 0; left--) {
      wait(1);
    }
  }

  List<Hold> applied() {
    return planned.stream().filter(Hold::wasApplied).toList();
  }
}
