package dev.millrace.engine.tuning;

import static dev.millrace.settings.Setting.CORE_THREADS;
import static dev.millrace.settings.Setting.CORE_TIMEOUT;
import static dev.millrace.settings.Setting.MAX_THREADS;

import dev.millrace.engine.report.WatchedEvents;
import dev.millrace.engine.watch.JdkPool;
import dev.millrace.engine.watch.Sizes;
import dev.millrace.internal.support.Text;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.SettingsChange;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a watched pool, and who gave them. {@link WatchedChange} changes them.
 *
 * <p>The JDK pool holds the true sizes, and the application may set them at any time. A size that
 * differs from the one last seen is taken as the code's, unless a change of ours was under way
 * while it was read. {@link Tuning#LOCK} guards the fields, and is never held while the pool is
 * called.
 */
public final class WatchedTuning {
  private static final PoolSettings DEFAULTS = PoolSettings.defaults().only(WatchedRules.ALARMS);

  final JdkPool pool;
  final WatchedEvents events;
  final WatchedRules rules;

  /** Held by the one change that is under way. Readers never wait for it. */
  final Semaphore turn = new Semaphore(1, true);

  /** What the setters last refused. Guarded by {@link #turn}. */
  WatchedChange.@Nullable Refused refused;

  /** The sizes as last seen; empty until they could be read. */
  private PoolSettings sizes;

  private PoolSettings alarms;

  /** Whether the application has been seen to change it. */
  private boolean coreTimeoutSetByCode;

  /** The last result of {@link #settings}, which a monitor calls each second, and its sizes. */
  private @Nullable PoolSettings shown;

  private PoolSettings shownSizes = PoolSettings.empty();

  /** Null until the first retune. */
  private @Nullable Layers layers;

  /** Rises when the sizes are stored and when a change ends, which outdates earlier readings. */
  private volatile int version;

  public WatchedTuning(
      JdkPool pool, WatchedEvents events, boolean resizable, PoolSettings defaultAlarms) {
    this.alarms = DEFAULTS.with(defaultAlarms.only(WatchedRules.ALARMS));
    this.pool = pool;
    this.events = events;
    this.rules = new WatchedRules(events.traits, pool.type, resizable);
    this.sizes = pool.sizes();
  }

  /** Returns the settings in force, and tells the observers what the application has changed. */
  public PoolSettings settings() {
    int versionBefore = version;
    boolean settled = !pool.isResizeOverdue();
    PoolSettings actual = pool.sizes();
    List<SettingsChange> byCode = List.of();
    PoolSettings all;
    synchronized (Tuning.LOCK) {
      if (settled && turn.availablePermits() > 0 && version == versionBefore) {
        byCode = see(actual);
      }
      if (shown == null || !actual.equals(shownSizes)) {
        shown = rules.supported(alarms.with(actual));
        shownSizes = actual;
      }
      all = shown;
    }
    tellObservers(byCode);
    return all;
  }

  /** Returns where each value in force came from. */
  public Map<Setting<?>, SettingOrigin> origins() {
    PoolSettings inForce = settings();
    // The JDK's constructors take every size but this one.
    Set<String> setByCode = new HashSet<>(Set.of("core-threads", "max-threads", "keep-alive"));
    synchronized (Tuning.LOCK) {
      Layers now = currentLayers();
      if (coreTimeoutSetByCode || now.code().get(CORE_TIMEOUT).orElse(false)) {
        setByCode.add(CORE_TIMEOUT.key());
      }
      Map<Setting<?>, SettingOrigin> origins =
          new LinkedHashMap<>(new Origins(events.traits.name(), inForce, now, setByCode).asMap());
      origins.keySet().retainAll(inForce.keys());
      return Collections.unmodifiableMap(origins);
    }
  }

  /** Sets some keys for an operator, and withdraws those whose text is blank. */
  public List<SettingsChange> retuneByHand(String source, Map<String, String> texts) {
    Objects.requireNonNull(source, "source");
    List<Setting<?>> withdrawn = ChangeText.withdrawn(texts);
    PoolSettings given = rules.expanded(ChangeText.given(texts));
    WatchedChange change =
        new WatchedChange(this, source, given, now -> now.withOperator(source, given, withdrawn));
    try {
      if (!change.plan()) {
        throw change.refusal("it has terminated, or is no longer watched");
      }
      change.write(true);
      synchronized (Tuning.LOCK) {
        change.commit();
      }
    } finally {
      change.end();
      change.reportNoticed();
    }
    return change.report();
  }

  /** Returns a source's change, not yet planned, or null if it has none. Requires the lock. */
  @Nullable WatchedChange changeFor(SettingsSource source, SettingsDocument document) {
    PoolSettings given = rules.givenBy(document);
    return given.equals(layers == null ? PoolSettings.empty() : layers.givenBy(source))
        ? null
        : new WatchedChange(this, source.name, given, now -> now.withSource(source, given));
  }

  /** Throws the {@link SettingsException} that a source's document would meet in planning. */
  public void check(SettingsSource source, SettingsDocument document) {
    WatchedChange change;
    synchronized (Tuning.LOCK) {
      change = changeFor(source, document);
    }
    if (change != null) {
      try {
        change.plan();
      } finally {
        change.end();
        change.reportNoticed();
      }
    }
  }

  /** Forgets a source, and keeps its values as if the code had set them. Requires the lock. */
  public void sourceClosed(SettingsSource source) {
    if (layers != null) {
      layers = layers.withSourceClosed(source);
    }
  }

  /** Logs invalid settings when there is no caller to throw to. */
  public void logRefusal(String source, SettingsException refusal) {
    events.warn(Tuning.keepsItsSettings(source, refusal));
  }

  /** Takes sizes that were just read as the code's, and returns what is new. Requires the lock. */
  List<SettingsChange> see(PoolSettings actual) {
    if (actual.keys().isEmpty() || actual.equals(sizes)) {
      return List.of();
    }
    coreTimeoutSetByCode |=
        !sizes.keys().isEmpty() && !actual.get(CORE_TIMEOUT).equals(sizes.get(CORE_TIMEOUT));
    return store(layers, alarms.with(actual), "code");
  }

  /** Requires the lock. */
  Layers currentLayers() {
    return layers == null ? Layers.of(alarms.with(sizes)) : layers;
  }

  /** Records the settings that are now in force, and returns what changed. Requires the lock. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // Written only under the lock.
  List<SettingsChange> store(@Nullable Layers next, PoolSettings inForce, String source) {
    PoolSettings before = alarms.with(sizes);
    PoolSettings after = before.with(inForce);
    sizes = after.only(Sizes.KEYS);
    alarms = after.only(WatchedRules.ALARMS);
    shown = null;
    layers = next == null ? null : next.reconciledWith(after);
    version++;
    return ChangeText.describe(
        events.traits.name(),
        rules.supported(before),
        rules.supported(after),
        Text.oneLine(source));
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Written only under the lock.
  void endTurn() {
    synchronized (Tuning.LOCK) {
      version++;
      turn.release();
    }
  }

  void tellObservers(List<SettingsChange> changes) {
    if (!changes.isEmpty()) {
      events.dispatch(observer -> observer.settingsChanged(changes));
    }
  }

  /** Warns an operator who has raised the maximum to no effect. */
  void warnIfOutOfReach(PoolSettings now) {
    int core = Math.max(now.get(CORE_THREADS).orElseThrow(), 1);
    if (now.get(MAX_THREADS).orElseThrow() > core && pool.staysAtCoreSize()) {
      events.warn(
          "has an unbounded queue, so it never grows past its core size of "
              + core
              + ", whatever max-threads is. Set threads or core-threads.");
    }
  }
}
