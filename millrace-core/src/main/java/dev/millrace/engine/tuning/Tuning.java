package dev.millrace.engine.tuning;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.report.PoolLog;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.tuning.ConfigUpdater.Change;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.support.Text;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The one path by which a live pool's settings change.
 *
 * <p>A {@link Change} has three steps. It is <em>planned</em>, which may refuse it and changes
 * nothing; <em>committed</em>, which only writes fields and cannot fail; and <em>carried out</em>,
 * which starts and wakes threads and tells the log and the observers. The first two are under
 * {@link #LOCK}, which all pools share, so that one change can span many. The third runs the user's
 * code, and is not.
 */
public final class Tuning {
  /** Guards every field of every pool's tuning. Tasks never touch it. */
  public static final Object LOCK = new Object();

  private final ConfigUpdater updater;
  private final RunState state;
  private final PoolLog log;

  /** The source whose builder made the pool, if any. */
  private final @Nullable Object builtBy;

  /** The handler that the code gave, which counts again when an override is withdrawn. */
  private RejectedExecutionHandler codeHandler;

  /** Null until the first retune, so that most pools never load the settings' classes. */
  private @Nullable Layers layers;

  /** What each source gave last, whether or not it has been overruled since. */
  private final Map<Object, PoolSettings> lastGiven = new HashMap<>(0);

  /** The state after the last retune. Whatever differs from it now, the code has changed. */
  private @Nullable PoolConfig retuned;

  /** {@code built} is the options' config, with what their source could not set later. */
  public Tuning(
      PoolOptions options, PoolConfig built, RunState state, PoolLog log, ConfigUpdater updater) {
    this.updater = updater;
    this.state = state;
    this.log = log;
    this.builtBy = options.source;
    this.codeHandler = built.handler;
    if (builtBy != null) {
      PoolSettings code = ConfigSettings.read(options.config);
      PoolSettings all = ConfigSettings.read(built);
      PoolSettings early = all.only(Layers.differing(code, all));
      layers = Layers.of(code).withSource(builtBy, PoolSettings.empty(), early);
      lastGiven.put(builtBy, early);
      retuned = built;
    }
  }

  /** Returns the settings in force. */
  public PoolSettings settings() {
    PoolConfig now;
    synchronized (LOCK) {
      now = updater.current();
    }
    return ConfigSettings.read(now);
  }

  public boolean wasBuiltBy(Object source) {
    return builtBy == source;
  }

  /** For the pool's setters: changes the config, wholly or not at all. */
  public void set(Consumer<PoolConfig.Builder> edit) {
    StackGuard.checkForPoolChange();
    Change change;
    synchronized (LOCK) {
      PoolConfig before = updater.current();
      change = updater.new Change(before, before.with(edit), null, () -> {});
      change.commit();
    }
    change.carryOut();
  }

  /** Sets some keys by hand, and withdraws those whose text is blank. */
  public List<SettingsChange> retuneByHand(String source, Map<String, String> texts) {
    Objects.requireNonNull(source, "source");
    Map<String, String> given = new LinkedHashMap<>(texts);
    given.values().removeIf(String::isBlank);
    List<Setting<?>> withdrawn = new ArrayList<>();
    texts.keySet().stream()
        .filter(key -> !given.containsKey(key))
        .forEach(key -> withdrawn.add(Setting.named(key)));
    PoolSettings settings = PoolSettings.of(given);
    Change change;
    synchronized (LOCK) {
      if (state.isTerminated()) {
        throw new SettingsException(
            updater.current().traits.label() + " cannot take " + settings + ": it has terminated.");
      }
      change = plan(source, currentLayers().withByHand(settings, withdrawn), () -> {});
      change.commit();
    }
    return change.carryOut();
  }

  /**
   * Under the lock: plans to replace what a source gives, or returns null if that is as it was.
   *
   * @param shared defaults for many pools, of which this one skips what it does not have
   * @param own what is meant for this pool
   */
  public @Nullable Change planFor(
      Object source, String name, PoolSettings shared, PoolSettings own) {
    PoolSettings given = shared.without(ConfigSettings.lacking(updater.current())).with(own);
    PoolSettings before = lastGiven.getOrDefault(source, PoolSettings.empty());
    if (given.equals(before)) {
      return null;
    }
    return plan(
        name,
        currentLayers().withSource(source, before, given),
        () -> lastGiven.put(source, given));
  }

  /** Under the lock: keeps what a source gave as if the code had, and forgets the source. */
  public void sourceClosed(Object source) {
    if (lastGiven.remove(source) != null) {
      layers = keepingSizingMode(currentLayers().withSourceClosed(source));
      retuned = updater.current();
    }
  }

  /** Reports settings that were refused with no caller to throw to. */
  public void logRefusal(String source, SettingsException refusal) {
    log.warn(
        Topic.SETTINGS,
        "keeps the settings that its code gave, and takes none from "
            + Text.oneLine(source)
            + ". "
            + refusal.getMessage());
  }

  /** Returns the layers, with whatever the code has changed since the last retune. */
  private Layers currentLayers() {
    PoolConfig now = updater.current();
    PoolSettings actual = ConfigSettings.read(now);
    if (layers == null || retuned == null) {
      codeHandler = now.handler;
      return Layers.of(actual);
    }
    List<Setting<?>> changed =
        new ArrayList<>(Layers.differing(ConfigSettings.read(retuned), actual));
    if (now.handler != retuned.handler) {
      codeHandler = now.handler;
      changed.add(Setting.WHEN_FULL);
    }
    return changed.isEmpty() ? layers : keepingSizingMode(layers.withCode(actual.only(changed)));
  }

  /** Two given sizes turn self-sizing off. It must stay off when they become the code's. */
  private Layers keepingSizingMode(Layers next) {
    PoolConfig now = updater.current();
    PoolSettings resolved = ConfigSettings.resolve(next.code(), next.given(), now);
    boolean wouldTurnOn = resolved.get(Setting.AUTO_SIZE).orElse(false) && !now.autoSize;
    return wouldTurnOn ? next.withCode(PoolSettings.empty().with(Setting.AUTO_SIZE, false)) : next;
  }

  private Change plan(String source, Layers next, Runnable onCommit) {
    StackGuard.checkForPoolChange();
    PoolConfig before = updater.current();
    PoolSettings all = ConfigSettings.resolve(next.code(), next.given(), before);
    for (Setting<?> setting : Layers.differing(ConfigSettings.read(before), all)) {
      if (!setting.isLive()) {
        throw ConfigSettings.refusal(
            before, all, setting, "that cannot change once a pool is built");
      }
    }
    PoolConfig wanted = ConfigSettings.toConfig(all, before, codeHandler);
    Runnable remember =
        () -> {
          onCommit.run();
          layers = next;
          retuned = wanted;
        };
    return updater.new Change(before, wanted, Text.oneLine(source), remember);
  }
}
