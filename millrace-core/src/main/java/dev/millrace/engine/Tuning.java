package dev.millrace.engine;

import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.support.Text;
import dev.millrace.policy.Growth;
import dev.millrace.policy.Overload;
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
import java.util.function.UnaryOperator;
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

  private final Engine engine;

  /** What never changes, and the handler that the code gave. */
  private final Setup base;

  /** Null until the first retune, so that most pools never load the settings' classes. */
  private @Nullable Layers layers;

  /** What each source gave last, whether or not it has been overruled since. */
  private final Map<Object, PoolSettings> lastGiven = new HashMap<>(0);

  /** The state after the last retune. Whatever differs from it now, the code has changed. */
  private @Nullable Setup retuned;

  Tuning(Engine engine, Setup setup) {
    this.engine = engine;
    this.base = setup.tunablePart();
    if (setup.source != null && setup.beforeSource != null) {
      PoolSettings built = SetupSettings.read(setup);
      PoolSettings early = built.only(setup.beforeSource.keys());
      layers =
          Layers.of(built.with(setup.beforeSource))
              .withSource(setup.source, PoolSettings.empty(), early);
      lastGiven.put(setup.source, early);
      retuned = setup.tunablePart();
    }
  }

  /** Returns the settings in force. */
  public PoolSettings settings() {
    Setup now;
    synchronized (LOCK) {
      now = inForce();
    }
    return SetupSettings.read(now);
  }

  /** Returns whether the pool came from a builder of that source's. */
  public boolean wasBuiltBy(Object source) {
    return base.source == source;
  }

  // The setters

  /** Changes the sizes, wholly or not at all. */
  public void resize(UnaryOperator<Sizes> change) {
    byCode(setup -> setup.sizes = engine.crew.checked(change.apply(setup.sizes)));
  }

  /** Changes the queue's bound. */
  public void setQueueCapacity(int capacity) {
    engine.queue.checkCapacity(capacity);
    byCode(setup -> setup.queueCapacity = capacity);
  }

  /** Changes the handler, unless it would break a promise of this pool. */
  public void setHandler(RejectedExecutionHandler handler) {
    Objects.requireNonNull(handler, "handler");
    byCode(setup -> setup.handler = handler);
  }

  private void byCode(Consumer<Setup> edit) {
    StackGuard.checkForPoolChange();
    Change change;
    synchronized (LOCK) {
      Setup before = inForce();
      Setup wanted = before.tunablePart();
      edit.accept(wanted);
      Overflow.checkHandler(wanted.handler, wanted, wanted.byPriority);
      change = Change.bySetter(engine, before, wanted);
      change.commit();
    }
    change.carryOut();
  }

  // Retuning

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
      if (engine.lifecycle.isTerminated()) {
        throw new SettingsException(
            engine.label() + " cannot take " + settings + ": it has terminated.");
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
    PoolSettings given = shared.without(SetupSettings.lacking(base)).with(own);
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
      retuned = inForce();
    }
  }

  /** Reports settings that were refused with no caller to throw to. */
  public void logRefusal(String source, SettingsException refusal) {
    engine.log.warn(
        PoolLog.Topic.SETTINGS,
        "keeps the settings that its code gave, and takes none from "
            + Text.oneLine(source)
            + ". "
            + refusal.getMessage());
  }

  /** Returns the layers, with whatever the code has changed since the last retune. */
  private Layers currentLayers() {
    Setup now = inForce();
    PoolSettings actual = SetupSettings.read(now);
    if (layers == null || retuned == null) {
      base.handler = now.handler;
      return Layers.of(actual);
    }
    List<Setting<?>> changed =
        new ArrayList<>(Layers.differing(SetupSettings.read(retuned), actual));
    if (now.handler != retuned.handler) {
      base.handler = now.handler;
      changed.add(Setting.WHEN_FULL);
    }
    return changed.isEmpty() ? layers : keepingSizingMode(layers.withCode(actual.only(changed)));
  }

  /** Two given sizes turn self-sizing off. It must stay off when they become the code's. */
  private Layers keepingSizingMode(Layers next) {
    PoolSettings resolved = SetupSettings.resolve(next.code(), next.given(), base);
    boolean wouldTurnOn =
        resolved.get(Setting.AUTO_SIZE).orElse(false) && !engine.sizer.sizesItself();
    return wouldTurnOn ? next.withCode(PoolSettings.empty().with(Setting.AUTO_SIZE, false)) : next;
  }

  private Change plan(String source, Layers next, Runnable onCommit) {
    StackGuard.checkForPoolChange();
    Setup before = inForce();
    PoolSettings all = SetupSettings.resolve(next.code(), next.given(), base);
    for (Setting<?> setting : Layers.differing(SetupSettings.read(before), all)) {
      if (!setting.isLive()) {
        throw SetupSettings.refusal(base, all, setting, "that cannot change once a pool is built");
      }
    }
    Setup wanted = before.tunablePart();
    wanted.handler = base.handler;
    SetupSettings.write(all, wanted);
    if (wanted.handler instanceof Overload policy && policy.equals(before.handler)) {
      wanted.handler = before.handler; // A new object would start blocked submitters' time anew.
    }
    Runnable remember =
        () -> {
          onCommit.run();
          base.passive = wanted.passive;
          layers = next;
          retuned = wanted;
        };
    return Change.bySource(engine, before, wanted, Text.oneLine(source), remember);
  }

  private Setup inForce() {
    Setup now = base.tunablePart();
    // Only the mode counts here. The limit is the sizer's, and the crew's copy can lag behind it.
    now.sizes = engine.crew.sizes().withAutoLimit(engine.sizer.sizesItself() ? 1 : 0);
    now.growth = engine.crew.isThreadsFirst() ? Growth.THREADS_FIRST : Growth.QUEUE_FIRST;
    now.handler = engine.overflow.handler();
    now.queueTimeoutNanos = engine.admission.queueTimeoutNanos;
    now.runTimeoutNanos = engine.runner.runTimeoutNanos;
    if (now.queueKind != Setup.QueueKind.FOREIGN) {
      now.queueCapacity = engine.queue.capacity();
    }
    return now;
  }
}
