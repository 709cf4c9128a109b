package dev.millrace.engine.tuning;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.PoolLog;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.sizing.Sizer;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.support.Text;
import dev.millrace.policy.Overload;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The one path by which a live pool's settings change.
 *
 * <p>A {@link Change} has three steps. <em>Planning</em> validates it and writes nothing.
 * <em>Committing</em> only writes fields and cannot fail. <em>Propagating</em> starts and wakes
 * threads and notifies the log and the observers. The first two steps hold {@link #LOCK}, which all
 * pools share, so that one change can span many pools. The third runs user code, without the lock.
 */
public final class Tuning {
  /** Guards every field of every pool's tuning. Tasks never touch it. */
  public static final Object LOCK = new Object();

  /** What a JDK-style constructor uses if it is given no handler. */
  public static final RejectedExecutionHandler DEFAULT_HANDLER =
      new ThreadPoolExecutor.AbortPolicy();

  private final LiveConfig config;
  private final RunState state;
  private final PoolLog log;
  private final EventDispatcher events;
  private final TaskQueue queue;
  private final WorkerPool workers;
  private final Sizer sizer;

  /** The source whose builder made the pool, if any. */
  private final @Nullable SettingsSource builtBy;

  /** The handler that the code set, which is restored when an override is withdrawn. */
  private RejectedExecutionHandler codeHandler;

  /** Null until the first retune, so that most pools never load the settings' classes. */
  private @Nullable Layers layers;

  /** The keys for which the code has given a value. They are text, to load none of those either. */
  private final Set<String> setByCode = new HashSet<>();

  public Tuning(
      PoolOptions options,
      LiveConfig config,
      RunState state,
      PoolLog log,
      EventDispatcher events,
      TaskQueue queue,
      WorkerPool workers,
      Sizer sizer) {
    this.config = config;
    this.state = state;
    this.log = log;
    this.events = events;
    this.queue = queue;
    this.workers = workers;
    this.sizer = sizer;
    this.builtBy = options.source == null ? null : (SettingsSource) options.source;
    this.codeHandler = options.config.handler;
    if (builtBy != null) {
      // That source has already applied the settings that cannot change on a live pool.
      PoolSettings code = ConfigSettings.read(options.config);
      PoolSettings built = ConfigSettings.read(config.get());
      if (options.config.virtualThreads != config.get().virtualThreads) {
        // These have other defaults now, which count again when an override is withdrawn.
        code =
            code.with(
                built.only(
                    List.of(Setting.MAX_THREADS, Setting.AUTO_SIZE, Setting.QUEUE_CAPACITY)));
      }
      layers = Layers.of(code).withSource(builtBy, built.only(Layers.differing(code, built)));
    }
  }

  /** Returns the settings in force. */
  public PoolSettings settings() {
    PoolConfig now;
    synchronized (LOCK) {
      now = current();
    }
    return ConfigSettings.read(now);
  }

  /** Returns where each value in force came from. */
  public Map<Setting<?>, SettingOrigin> origins() {
    synchronized (LOCK) {
      PoolConfig now = current();
      PoolSettings inForce = ConfigSettings.read(now);
      return new Origins(config.traits.name(), inForce, layersFor(inForce), setByCode)
          .withImpliedAutoSize(now)
          .asMap();
    }
  }

  public boolean wasBuiltBy(SettingsSource source) {
    return builtBy == source;
  }

  /** Returns the keys to which a handler gives a value. */
  public static List<String> keysOf(RejectedExecutionHandler handler) {
    return handler instanceof Overload policy && policy.kind() == Overload.Kind.BLOCK
        ? List.of("when-full", "block-timeout")
        : List.of("when-full");
  }

  /** Returns the keys to which a JDK-style constructor gives a value. */
  public static List<String> keysOfConstructor(RejectedExecutionHandler handler, String... sizes) {
    List<String> keys = new ArrayList<>(List.of(sizes));
    if (handler != DEFAULT_HANDLER) {
      keys.addAll(keysOf(handler));
    }
    return keys;
  }

  /** Notes the keys that the builder or the constructor was given. */
  public void builtWith(Collection<String> keys) {
    synchronized (LOCK) {
      setByCode.addAll(keys);
    }
  }

  /** Applies a setter's change of the given keys to the config atomically. */
  public void set(Collection<String> keys, Consumer<PoolConfig.Builder> edit) {
    StackGuard.checkForPoolChange();
    Change change;
    synchronized (LOCK) {
      PoolConfig before = current();
      PoolConfig wanted = before.with(edit);
      // Layers compares values, and two handlers can have the same policy name.
      boolean newHandler = wanted.handler != before.handler;
      Layers next =
          newHandler && layers != null ? layers.withoutValuesOf(Set.of(Setting.WHEN_FULL)) : layers;
      change = new Change(before, wanted, next, null);
      change.commit();
      if (newHandler) {
        codeHandler = wanted.handler;
      }
      noteSetByCode(keys);
      if (wanted.max != before.max) { // A scheduler's rises with its core size.
        noteSetByCode(List.of("max-threads"));
      }
    }
    change.propagate();
  }

  /** A setter that repeats an override's value has changed nothing, and the override stands. */
  private void noteSetByCode(Collection<String> keys) {
    for (String key : keys) {
      if (layers != null && layers.othersGave(key)) {
        Setting<?> setting = Setting.named(key);
        Layers now = currentLayers();
        if (now.given().keys().contains(setting)) {
          continue;
        }
        layers = now.withoutValuesOf(List.of(setting));
      }
      setByCode.add(key);
    }
  }

  /** Sets some keys for an operator, and withdraws those whose text is blank. */
  public List<SettingsChange> retuneByHand(String source, Map<String, String> texts) {
    Objects.requireNonNull(source, "source");
    List<Setting<?>> withdrawn = ChangeText.withdrawn(texts);
    PoolSettings settings = ChangeText.given(texts);
    Change change;
    synchronized (LOCK) {
      ConfigSettings.checkNotTerminated(config.traits, state, settings);
      change = plan(source, currentLayers().withOperator(source, settings, withdrawn));
      change.commit();
    }
    return change.propagate();
  }

  /** Plans a source's new settings, or returns null if they are unchanged. Requires the lock. */
  @Nullable Change planFor(SettingsSource source, SettingsDocument document) {
    PoolSettings given = ConfigSettings.givenBy(document, config.get());
    Layers now = currentLayers();
    return given.equals(now.givenBy(source))
        ? null
        : plan(source.name, now.withSource(source, given));
  }

  /** Forgets a source, and keeps its values as if the code had set them. Requires the lock. */
  public void sourceClosed(SettingsSource source) {
    if (layers != null) {
      layers = layers.withSourceClosed(source);
    }
  }

  /** Logs invalid settings when there is no caller to throw to. */
  public void logRefusal(String source, SettingsException refusal) {
    log.warn(Topic.SETTINGS, keepsItsSettings(source, refusal));
  }

  static String keepsItsSettings(String source, SettingsException refusal) {
    return "keeps the settings that its code gave, and takes none from "
        + Text.oneLine(source)
        + ". "
        + refusal.getMessage();
  }

  /** Returns the config in force, with any capacity that the user has set on the queue itself. */
  private PoolConfig current() {
    PoolConfig published = config.get();
    if (config.traits.queueKind() == PoolTraits.QueueKind.FOREIGN) {
      return published;
    }
    int capacity = queue.capacity();
    if (capacity != published.queueCapacity) {
      setByCode.add("queue-capacity");
    }
    return published.with(next -> next.queueCapacity = capacity);
  }

  private Layers currentLayers() {
    return layersFor(ConfigSettings.read(current()));
  }

  private Layers layersFor(PoolSettings inForce) {
    return layers == null ? Layers.of(inForce) : layers.reconciledWith(inForce);
  }

  private Change plan(String source, Layers next) {
    assert Thread.holdsLock(LOCK);
    StackGuard.checkForPoolChange();
    PoolConfig before = current();
    PoolSettings all = ConfigSettings.resolve(next.code(), next.given(), before);
    ConfigSettings.checkLive(before, all);
    PoolConfig wanted = ConfigSettings.toConfig(all, before, codeHandler);
    return new Change(before, wanted, next, Text.oneLine(source));
  }

  /** A change that has been planned, and that cannot be refused any more. */
  final class Change {
    private final PoolConfig wanted;
    private final PoolConfig before;
    private final @Nullable Layers nextLayers;

    /** Null for a setter, which may be called too often to log or take a sizing sample. */
    private final @Nullable String source;

    /** The config that {@link #commit} replaced. Its limit may have changed since planning. */
    private PoolConfig replaced;

    private Change(
        PoolConfig before,
        PoolConfig wanted,
        @Nullable Layers nextLayers,
        @Nullable String source) {
      this.before = before;
      this.wanted = wanted;
      this.replaced = before;
      this.source = source;
      this.nextLayers = nextLayers;
    }

    /** Publishes the change. Requires the lock. */
    void commit() {
      // Capacity is raised first and lowered last, so that the pool refuses no task that both the
      // old and the new settings would accept.
      if (wanted.queueCapacity > before.queueCapacity) {
        queue.setCapacity(wanted.queueCapacity);
      }
      replaced = sizer.publish(wanted);
      if (wanted.queueCapacity < before.queueCapacity) {
        queue.setCapacity(wanted.queueCapacity);
      }
      layers = nextLayers;
    }

    /** Starts and wakes threads, and reports and returns the changes. Call it without the lock. */
    List<SettingsChange> propagate() {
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
      return ChangeText.describe(
          config.traits.name(), settingsOf(before, wanted), settingsOf(wanted, before), by);
    }

    /** Returns a config's settings, with those of the lanes that only the other one limits. */
    private static PoolSettings settingsOf(PoolConfig config, PoolConfig other) {
      return LaneSettings.filledIn(ConfigSettings.read(config), other.lanes.keySet());
    }
  }
}
