package dev.millrace.engine.watch;

import dev.millrace.engine.report.WatchedEvents;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.TaskFailure;
import java.util.List;
import java.util.function.Supplier;

/** Passes what a probe sees to the observers of its pool. */
public final class ProbeEvents implements PoolObserver {
  private final WatchedEvents events;

  public ProbeEvents(WatchedEvents events) {
    this.events = events;
  }

  @Override
  public void taskWaited(long nanos, int weight) {
    events.dispatch(observer -> observer.taskWaited(nanos, weight));
  }

  @Override
  public void taskWaited(long nanos, int weight, Supplier<String> kind) {
    events.dispatch(observer -> observer.taskWaited(nanos, weight, kind));
  }

  @Override
  public void taskRan(long nanos, int weight) {
    events.dispatch(observer -> observer.taskRan(nanos, weight));
  }

  @Override
  public void taskRan(long nanos, int weight, Supplier<String> kind) {
    events.dispatch(observer -> observer.taskRan(nanos, weight, kind));
  }

  @Override
  public void taskFailed(TaskFailure failure) {
    events.dispatch(observer -> observer.taskFailed(failure));
  }

  @Override
  public void settingsChanged(List<SettingsChange> changes) {
    events.dispatch(observer -> observer.settingsChanged(changes));
  }
}
