package dev.millrace.engine;

import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.TaskFailure;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells a pool's observers and the flight recorder what happens. It never throws. */
public final class Audience {
  /** Those who are told. */
  public final Observers observers;

  private final Engine engine;

  Audience(Engine engine) {
    this.engine = engine;
    this.observers = new Observers(engine.name);
  }

  /** Attaches the observer that the user's code gives, if it gives one. */
  public void attach(Object owner, Supplier<@Nullable PoolObserver> source) {
    try {
      PoolObserver observer = source.get();
      if (observer != null) {
        observers.add(owner, observer);
      }
    } catch (Throwable failure) {
      engine.failures.escaped("Attaching an observer", failure);
    }
  }

  /** Returns whether anybody would hear of a failure. */
  boolean isPresent() {
    return !observers.current().isEmpty() || FlightEvents.areWanted();
  }

  void failed(Object task, Throwable cause, TaskFailure.Kind kind) {
    FlightEvents.failure(engine, task, cause, kind);
    try {
      tell(observer -> observer.taskFailed(new TaskFailure(engine.name, task, cause, kind)));
    } catch (VirtualMachineError noRoom) {
      // The listener or the log is still to be told.
    }
  }

  void tell(Consumer<PoolObserver> news) {
    List<PoolObserver> current = observers.current();
    for (int i = 0; i < current.size(); i++) {
      try {
        news.accept(current.get(i));
      } catch (Throwable failure) {
        engine.failures.escaped("An observer", failure);
      }
    }
  }
}
