package dev.millrace.spring.internal.context;

import static java.util.stream.Collectors.joining;

import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.Tuner;
import dev.millrace.WatchedPool;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.properties.EnvironmentSettings;
import dev.millrace.spring.internal.properties.Fingerprint;
import dev.millrace.spring.internal.properties.MillraceProperties;
import dev.millrace.spring.internal.properties.PropertiesBinder;
import dev.millrace.spring.internal.properties.SettingsLayer;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.TaskScheduler;

/**
 * Keeps one application context's pools in line with its environment, and with the settings file
 * over that.
 *
 * <p>The two are merged into one document for one tuner. So the file always wins, whichever changed
 * last, and an instance that restarts gets what its running peers have. While one of the two is
 * refused, its last good keys stay in force and the other can still change.
 *
 * <p>This object's monitor guards all that changes.
 */
public final class ContextSettings implements AutoCloseable {
  private static final Logger LOG = System.getLogger("dev.millrace");
  private static final String ENVIRONMENT = "Spring's environment";

  /** The environment or the file. */
  private static final class Source {
    SettingsLayer inForce = SettingsLayer.EMPTY;

    /** Its latest keys that could be read. A change of the other source may yet make them fit. */
    SettingsLayer latest = SettingsLayer.EMPTY;

    /** Why its latest state could not be read. */
    @Nullable String unreadable;

    /** Why the latest keys are not in force. */
    @Nullable String misfit;

    Stream<String> refusal() {
      return Stream.ofNullable(unreadable != null ? unreadable : misfit);
    }
  }

  private final Environment environment;
  private final Set<String> fixedNames;
  private final List<String> beanNames;
  private final List<String> ownPoolBeans;
  private final Runnable afterChange;
  private final MillraceProperties options;
  private final Fingerprint atStart;
  private final @Nullable FollowedFile file;
  private final Tuner tuner;

  private final Source fromEnvironment = new Source();
  private final Source fromFile = new Source();
  private final List<Poller> pollers = new ArrayList<>();
  private volatile EnvironmentSettings current;
  private boolean closed;

  /** The document that is being applied, if one is. */
  private volatile @Nullable SettingsDocument offered;

  /** The environment as it was when it was last applied or refused. */
  private Fingerprint handled;

  /** The environment at the last poll. */
  private Fingerprint polled;

  /**
   * Reads the environment and the file and applies them, or throws a {@link SettingsException}.
   *
   * @param fixedNames names of pools that keep their spelling, however a key spells them
   * @param afterChange called when start-up is complete, and after each refresh that is applied
   */
  ContextSettings(
      ApplicationContext context,
      Set<String> fixedNames,
      Predicate<RegisteredPool> scope,
      Runnable afterChange) {
    environment = context.getEnvironment();
    this.fixedNames = fixedNames;
    this.afterChange = afterChange;
    // A Millrace pool goes by its own name, which its bean's may only resemble.
    ownPoolBeans = namesOf(context, ManagedPool.class).toList();
    beanNames =
        Stream.of(Executor.class, TaskScheduler.class)
            .flatMap(type -> namesOf(context, type))
            .filter(name -> !ownPoolBeans.contains(name))
            .toList();
    atStart = new Fingerprint(environment);
    handled = atStart;
    polled = atStart;
    options = PropertiesBinder.read(environment);
    String location = options.settings().file();
    file = location == null || location.isBlank() ? null : new FollowedFile(location);
    fromEnvironment.latest = SettingsLayer.of(environment);
    fromFile.latest = file == null ? SettingsLayer.EMPTY : file.read();
    current = merge(fromEnvironment.latest, fromFile.latest, Set.of());
    tuner =
        new Tuner(
            file == null ? ENVIRONMENT : ENVIRONMENT + " and " + file.path(),
            pool -> scope.test(pool) && isTuned(pool));
    try {
      apply(current);
    } catch (RuntimeException e) {
      tuner.close();
      throw e;
    }
    fromEnvironment.inForce = fromEnvironment.latest;
    fromFile.inForce = fromFile.latest;
  }

  private static Stream<String> namesOf(ApplicationContext context, Class<?> type) {
    return Stream.of(context.getBeanNamesForType(type, true, false))
        .flatMap(name -> Stream.concat(Stream.of(name), Stream.of(context.getAliases(name))));
  }

  private EnvironmentSettings merge(SettingsLayer lower, SettingsLayer upper, Set<String> inUse) {
    List<String> names = new ArrayList<>(fixedNames);
    names.addAll(inUse);
    return new EnvironmentSettings(upper.over(lower), names, beanNames, ownPoolBeans);
  }

  private void apply(EnvironmentSettings next) {
    offered = next.settings();
    try {
      tuner.apply(next.settings());
      current = next;
    } catch (SettingsException e) {
      throw next.explain(e);
    } finally {
      offered = null;
    }
  }

  /**
   * Keys that a watched pool lacks must not stop the start-up, so it is left out until a document
   * fits it. From then on the document in force does, and one that does not is refused whole.
   */
  private boolean isTuned(RegisteredPool pool) {
    SettingsDocument next = offered;
    return !(pool instanceof WatchedPool watched)
        || whyNotTuned(watched) == null
        || (next != null && misfit(next, watched) == null);
  }

  /** Returns why a watched pool does not take the settings in force, or null if it does. */
  public @Nullable String whyNotTuned(WatchedPool pool) {
    return misfit(document(), pool);
  }

  private @Nullable String misfit(SettingsDocument document, WatchedPool pool) {
    try {
      tuner.check(document, pool);
      return null;
    } catch (SettingsException e) {
      return e.getMessage();
    }
  }

  MillraceProperties options() {
    return options;
  }

  SettingsDocument document() {
    return current.settings();
  }

  boolean hasDefaults() {
    return current.hasDefaults();
  }

  <P extends ManagedPool> P build(Function<Tuner, P> factory) {
    try {
      return factory.apply(tuner);
    } catch (SettingsException e) {
      throw current.explain(e);
    }
  }

  /**
   * Begins to follow the sources. If a pool that the application built refuses its settings, that
   * is only logged. Applying them again throws, and so stops the start-up.
   */
  synchronized void started() {
    apply(current);
    afterChange.run();
    Duration interval = options.settings().pollInterval();
    if (!interval.isZero()) {
      pollers.add(new Poller("millrace-environment", interval, this::pollEnvironment));
    }
    if (file != null) {
      pollers.add(file.follow(() -> offer(fromFile, file::read)));
    }
  }

  /**
   * Config clients have no event in common, and some send theirs before the environment has the
   * value. A change counts once two polls agree, so that one of several keys is seen whole.
   */
  private void pollEnvironment() {
    Fingerprint now = new Fingerprint(environment);
    synchronized (this) {
      if (now.matches(polled) && !now.matches(handled)) {
        SettingsLayer keys = SettingsLayer.of(environment);
        if (now.matches(new Fingerprint(environment))) {
          offerEnvironment(now, keys);
        }
      }
      polled = now;
    }
  }

  /** Retunes all pools from the environment, or reports why not. */
  public synchronized void refresh() {
    offerEnvironment(new Fingerprint(environment), SettingsLayer.of(environment));
  }

  private void offerEnvironment(Fingerprint now, SettingsLayer keys) {
    offer(
        fromEnvironment,
        () -> {
          PropertiesBinder.checkUnchanged(
              options, atStart, PropertiesBinder.read(environment), now);
          return keys;
        });
    handled = now;
  }

  /** Applies a source's new state, all of it or none, and reports a refusal. */
  private synchronized void offer(Source source, Supplier<SettingsLayer> reader) {
    if (closed) {
      return;
    }
    try {
      source.latest = reader.get();
      source.unreadable = null;
      applyLatest(source);
    } catch (SettingsException e) {
      source.latest = source.inForce;
      source.unreadable = e.getMessage();
    }
    source
        .refusal()
        .forEach(why -> LOG.log(Level.ERROR, "The refresh has changed no pool. " + why));
    String refusals =
        Stream.concat(fromEnvironment.refusal(), fromFile.refusal()).collect(joining(" "));
    if (!refusals.isEmpty()) {
      tuner.refuse(refusals);
    }
  }

  private void applyLatest(Source changed) {
    Source other = changed == fromFile ? fromEnvironment : fromFile;
    changed.misfit = tryApply(fromEnvironment.latest, fromFile.latest);
    if (changed.misfit == null) {
      other.misfit = null;
    } else if (other.misfit != null) {
      changed.misfit =
          changed == fromFile
              ? tryApply(fromEnvironment.inForce, fromFile.latest)
              : tryApply(fromEnvironment.latest, fromFile.inForce);
    }
  }

  /** Returns why the keys were refused, or null if they are now in force. */
  private @Nullable String tryApply(SettingsLayer environmentKeys, SettingsLayer fileKeys) {
    try {
      apply(merge(environmentKeys, fileKeys, document().poolNames()));
    } catch (SettingsException e) {
      return e.getMessage();
    }
    fromEnvironment.inForce = environmentKeys;
    fromFile.inForce = fileKeys;
    afterChange.run();
    return null;
  }

  @Override
  public synchronized void close() {
    closed = true;
    pollers.forEach(Poller::close);
    tuner.close();
  }
}
