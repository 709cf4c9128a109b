package dev.millrace.engine;

import dev.millrace.internal.queue.QueueObserver;
import java.util.List;

/** Keeps the promises of a pool whose own queue is changed through {@code getQueue()}. */
final class DirectUse implements QueueObserver {
  private final Engine engine;

  DirectUse(Engine engine) {
    this.engine = engine;
  }

  @Override
  public void added() {
    if (engine.safeChoices) {
      engine.crew.replenish(0);
    }
  }

  @Override
  public void taken(Object entry) {
    engine.departures.removed((Runnable) entry, false);
  }

  @Override
  public void discarded(List<?> elements) {
    List<Runnable> entries = elements.stream().map(Runnable.class::cast).toList();
    engine.lifecycle.runHeld(
        () ->
            Sweep.over(
                engine, entries, entry -> engine.departures.removed(entry, engine.safeChoices)));
  }
}
