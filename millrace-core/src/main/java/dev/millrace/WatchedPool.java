package dev.millrace;

import dev.millrace.engine.Engine;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.WatchedEvents;
import dev.millrace.engine.tuning.WatchedRules;
import dev.millrace.engine.tuning.WatchedTuning;
import dev.millrace.engine.watch.JdkPool;
import dev.millrace.engine.watch.Resizer;
import dev.millrace.engine.watch.Sizes;
import dev.millrace.engine.watch.StatsReader;
import dev.millrace.engine.watch.TimedCalls;
import dev.millrace.engine.watch.WatchList;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.spi.ManagedProbe;
import dev.millrace.spi.PoolProbe;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.Subscription;
import dev.millrace.stats.WatchedStats;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * A JDK pool that {@link PoolRegistry#watch} shows beside Millrace's own. It holds that pool
 * weakly, and changes nothing about it until it is retuned. It is thread-safe.
 *
 * <pre>{@code
 * ExecutorService legacy = Executors.newFixedThreadPool(4);
 * WatchedPool watched = PoolRegistry.watch("legacy", legacy);
 * watched.retune("admin", "threads=8");
 * System.out.println(watched.stats().queued());
 * }</pre>
 *
 * <p>A JDK pool announces nothing. So its termination is noticed by the next call of {@link #stats}
 * or {@link PoolRegistry#watched}, and a call of its setters by the next of {@link #settings}.
 * Observers are told then. They get events of tasks only if the pool has a {@linkplain #probe
 * probe}.
 */
public final class WatchedPool implements RegisteredPool, AutoCloseable {
  /** Every watched pool. It is here so that a program which watches none loads none of this. */
  static final WatchList<WatchedPool> ALL = new WatchList<>();

  final WatchedEvents events;
  final WatchedTuning tuning;

  /** The probe again, if the pool manages its own settings. Then {@link #tuning} is not used. */
  final @Nullable ManagedProbe managed;

  private final JdkPool pool;
  private final @Nullable PoolProbe probe;
  private final long id = Engine.nextId();

  WatchedPool(String name, ExecutorService executor, @Nullable PoolProbe probe) {
    // A pool may be watched on a short stack, where an initializer would fail for good.
    Preload.beforeFirstUse(
        JdkPool.class,
        Resizer.class,
        Sizes.class,
        StatsReader.class,
        TimedCalls.class,
        WatchedTuning.class);
    Preload.beforeFirstUse(WatchedRules.class.getNestMembers());
    this.probe = probe;
    managed = probe instanceof ManagedProbe other ? other : null;
    events = new WatchedEvents(name);
    pool = new JdkPool(executor, events, probe == null ? null : probe.setterThreads().orElse(null));
    tuning =
        new WatchedTuning(
            pool,
            events,
            probe == null || probe.isResizable(),
            probe == null ? PoolSettings.empty() : probe.defaultAlarms());
  }

  @Override
  public String name() {
    return events.traits.name();
  }

  @Override
  public long id() {
    return id;
  }

  /**
   * {@return the JDK pool, or nothing once it has been garbage-collected or is no longer watched}
   */
  public Optional<ExecutorService> pool() {
    return Optional.ofNullable(pool.get());
  }

  /** {@return the probe that sees the pool's tasks, if it was watched with one} */
  public Optional<PoolProbe> probe() {
    return Optional.ofNullable(probe);
  }

  /**
   * {@return a snapshot of the threads and the queue} It never throws, and waits for a subclass's
   * getters for a quarter of a second at most.
   */
  public WatchedStats stats() {
    closeIfEnded();
    return pool.stats();
  }

  /**
   * {@return the rules of its alarms, and its sizes: {@code core-threads}, {@code max-threads},
   * {@code keep-alive} and {@code core-timeout}} A scheduler has only the first, and a fork-join
   * pool has none, nor has one whose probe forbids resizing. A size that cannot be read just now is
   * left out. With a {@link ManagedProbe}, the settings are the probe's.
   */
  @Override
  public PoolSettings settings() {
    return managed == null ? tuning.settings() : managed.settings();
  }

  @Override
  public Map<Setting<?>, SettingOrigin> origins() {
    return managed == null ? tuning.origins() : managed.origins();
  }

  @Override
  public List<SettingsChange> retune(String source, Map<String, String> changes) {
    return managed == null ? tuning.retuneByHand(source, changes) : managed.retune(source, changes);
  }

  @Override
  public Subscription observe(PoolObserver observer) {
    Object owner = new Object();
    events.observers.add(owner, Objects.requireNonNull(observer, "observer"));
    return () -> events.observers.remove(owner);
  }

  /** Stops watching. The JDK pool goes on running, with the sizes that it has now. */
  @Override
  public void close() {
    ALL.remove(this);
    pool.release();
    events.observers.close();
  }

  /** Returns whether the pool has terminated, been garbage-collected or is no longer watched. */
  boolean closeIfEnded() {
    boolean ended = pool.hasEnded();
    if (ended) {
      close();
    }
    return ended;
  }

  @Override
  public String toString() {
    return "Watched pool \"" + name() + "\"";
  }
}
