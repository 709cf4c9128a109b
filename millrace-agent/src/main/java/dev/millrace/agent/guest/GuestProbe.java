package dev.millrace.agent.guest;

import static dev.millrace.agent.guest.GuestValues.copy;
import static dev.millrace.agent.guest.GuestValues.copyAll;
import static dev.millrace.agent.guest.GuestValues.property;

import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import dev.millrace.agent.support.EarlyEvents;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.settings.SettingsException;
import dev.millrace.spi.ManagedProbe;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.TaskTimes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Gives what a guest's pool says of itself, in our types. It is thread-safe. */
final class GuestProbe implements ManagedProbe {
  private final GuestPool pool;

  /** Used only by the thread that has the pool watched. */
  private PoolObserver observer = new PoolObserver() {};

  /** The settings as last read, by any thread. They are asked for often and change seldom. */
  private volatile Parsed parsed = new Parsed(Map.of(), PoolSettings.empty());

  private record Parsed(Map<?, ?> texts, PoolSettings settings) {}

  GuestProbe(GuestPool pool) {
    this.pool = pool;
  }

  /** Watches the pool, and passes its events on once the monitor is there to hear them. */
  WatchedPool watch(ThreadPoolExecutor alive, EarlyEvents events) {
    WatchedPool watched = PoolRegistry.watch(copy(pool.get("name"), String.class), alive, this);
    events.sendTo(observer);
    return watched;
  }

  @Override
  public PoolStats stats() {
    return copy(pool.get("stats"), PoolStats.class);
  }

  @Override
  public long failed() {
    return stats().failed();
  }

  @Override
  public long rejected() {
    PoolStats stats = stats();
    return stats.rejected() + stats.dropped();
  }

  @Override
  public List<KindStats> kinds() {
    return copyAll(pool.get("kinds"), KindStats.class);
  }

  @Override
  public List<LaneStats> lanes() {
    return copyAll(pool.get("lanes"), LaneStats.class);
  }

  @Override
  public TaskTimes times() {
    return copy(pool.get("times"), TaskTimes.class);
  }

  @Override
  public Duration oldestQueuedAge() {
    return copy(pool.get("oldestQueuedAge"), Duration.class);
  }

  @Override
  public List<RunningTask> runningTasks(boolean withStacks) {
    Class<?>[] parameters = {boolean.class};
    return copyAll(pool.call("runningTasks", parameters, withStacks), RunningTask.class);
  }

  @Override
  public boolean interruptTask(String runId) {
    return Boolean.TRUE.equals(pool.call("interruptTask", new Class<?>[] {String.class}, runId));
  }

  @Override
  public SizingAdvice sizingAdvice() {
    return copy(pool.get("sizingAdvice"), SizingAdvice.class);
  }

  @Override
  public void reportTo(PoolObserver observer) {
    this.observer = observer;
  }

  @Override
  public PoolSettings settings() {
    Map<?, ?> texts =
        property(pool.get("settings"), "asMap") instanceof Map<?, ?> map ? map : Map.of();
    Parsed last = parsed;
    if (!last.texts().equals(texts)) {
      last = new Parsed(Map.copyOf(texts), parse(texts));
      parsed = last;
    }
    return last.settings();
  }

  private static PoolSettings parse(Map<?, ?> texts) {
    List<PoolSettings> known = new ArrayList<>();
    texts.forEach(
        (key, text) -> {
          try {
            known.add(PoolSettings.of(Map.of((String) key, (String) text)));
          } catch (SettingsException otherVersion) {
            // The others are still shown.
          }
        });
    return PoolSettings.merge(known);
  }

  @Override
  public Map<Setting<?>, SettingOrigin> origins() {
    Map<Setting<?>, SettingOrigin> origins = new LinkedHashMap<>();
    if (pool.get("origins") instanceof Map<?, ?> theirs) {
      theirs.forEach(
          (setting, origin) ->
              ourSetting(setting)
                  .ifPresent(key -> origins.put(key, copy(origin, SettingOrigin.class))));
    }
    return Collections.unmodifiableMap(origins);
  }

  private static Optional<Setting<?>> ourSetting(@Nullable Object theirs) {
    try {
      return Optional.of(Setting.named(copy(property(theirs, "key"), String.class)));
    } catch (SettingsException otherVersion) {
      return Optional.empty();
    }
  }

  @Override
  public List<SettingsChange> retune(String source, Map<String, String> changes) {
    Object changed;
    try {
      changed = pool.call("retune", new Class<?>[] {String.class, Map.class}, source, changes);
    } catch (IllegalArgumentException theirRefusal) {
      throw new SettingsException(String.valueOf(theirRefusal.getMessage()));
    }
    if (changed == null) {
      throw new SettingsException("The pool cannot be retuned, since it no longer exists.");
    }
    return copyAll(changed, SettingsChange.class);
  }
}
