package dev.millrace.engine.tuning;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.PoolLog;
import dev.millrace.engine.sizing.Sizer;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Puts a new config into force, and then brings the workers into line and tells the observers. */
public final class ConfigUpdater {
  private final LiveConfig config;
  private final PoolLog log;
  private final EventDispatcher events;
  private final TaskQueue queue;
  private final WorkerPool workers;
  private final Sizer sizer;

  public ConfigUpdater(
      LiveConfig config,
      PoolLog log,
      EventDispatcher events,
      TaskQueue queue,
      WorkerPool workers,
      Sizer sizer) {
    this.config = config;
    this.log = log;
    this.events = events;
    this.queue = queue;
    this.workers = workers;
    this.sizer = sizer;
  }

  /** Returns the config in force, with any capacity that the user has set on the queue itself. */
  PoolConfig current() {
    PoolConfig now = config.get();
    return now.traits.queueKind() == PoolTraits.QueueKind.FOREIGN
        ? now
        : now.with(next -> next.queueCapacity = queue.capacity());
  }

  /** A change that {@link Tuning} has planned, and that cannot be refused any more. */
  public final class Change {
    private final PoolConfig wanted;
    private final PoolConfig before;
    private final Runnable onCommit;

    /** Null for a setter, which code may call too often for the log or for a sample each time. */
    private final @Nullable String source;

    /** What {@link #commit} found in force. Self-sizing may have moved its limit since the plan. */
    private PoolConfig replaced;

    Change(PoolConfig before, PoolConfig wanted, @Nullable String source, Runnable onCommit) {
      this.before = before;
      this.wanted = wanted;
      this.replaced = before;
      this.source = source;
      this.onCommit = onCommit;
    }

    /** Under the lock: puts it into force. */
    public void commit() {
      // Room is added first and taken last, so that no task is refused which both the old and the
      // new settings would take.
      if (wanted.queueCapacity > before.queueCapacity) {
        queue.setCapacity(wanted.queueCapacity);
      }
      replaced = sizer.publish(wanted);
      if (wanted.queueCapacity < before.queueCapacity) {
        queue.setCapacity(wanted.queueCapacity);
      }
      onCommit.run();
    }

    /** After the lock: starts and wakes threads, and tells and returns what changed. */
    public List<SettingsChange> carryOut() {
      String by = source == null ? "code" : source;
      events.flight.resized(replaced, config.get(), by);
      workers.settingsChanged(replaced);
      if (source != null || wanted.queueCapacity != before.queueCapacity) {
        sizer.settingsChanged();
      }
      if (source == null && !events.hasObservers()) {
        return List.of();
      }
      List<SettingsChange> changes = describe(by);
      if (source != null) {
        changes.forEach(change -> log.info("changed " + change + "."));
      }
      if (!changes.isEmpty()) {
        events.dispatch(observer -> observer.settingsChanged(changes));
      }
      return changes;
    }

    private List<SettingsChange> describe(String by) {
      Preload.beforeFirstUse(PoolSettings.class);
      Map<String, String> from = ConfigSettings.read(before).asMap();
      List<SettingsChange> changes = new ArrayList<>();
      for (Map.Entry<String, String> to : ConfigSettings.read(wanted).asMap().entrySet()) {
        String old = from.getOrDefault(to.getKey(), to.getValue());
        if (!old.equals(to.getValue())) {
          changes.add(
              new SettingsChange(config.traits.name(), to.getKey(), old, to.getValue(), by));
        }
      }
      return List.copyOf(changes);
    }
  }
}
