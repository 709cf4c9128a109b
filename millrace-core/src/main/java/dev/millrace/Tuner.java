package dev.millrace;

import dev.millrace.engine.Engine;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.tuning.ConfigSettings;
import dev.millrace.engine.tuning.Tuning;
import dev.millrace.engine.tuning.Tuning.Change;
import dev.millrace.internal.support.Text;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps pools in line with one source of settings, such as a file. It tunes every pool whose name
 * its document has, whoever built it, and also those that are built later.
 *
 * <p>A source's value stands over the one that the code gave, which counts again when the key
 * leaves the document. Of two sources that give one key, the one that changed it last wins.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class Tuner implements AutoCloseable {
  private final String source;
  private final Predicate<ManagedPool> scope;

  /** What pools know this tuner by, so that none holds it. */
  private final Object token = new Object();

  // Written under Tuning.LOCK.
  private volatile SettingsDocument document = SettingsDocument.of(Map.of());
  private boolean closed;

  /** Creates a tuner with an empty document. The log names the source of each change. */
  public Tuner(String source) {
    this(source, any -> true);
  }

  /**
   * Creates a tuner that sees only the pools from its own builders, and those that pass a test. A
   * new pool is tested as {@link PoolRegistry#observeAll} describes, and all at each later use.
   */
  public Tuner(String source, Predicate<ManagedPool> scope) {
    this.scope = Objects.requireNonNull(scope, "scope");
    this.source = Objects.requireNonNull(source, "source");
    PoolRegistry.TUNERS.add(this);
  }

  /**
   * Replaces the document, and retunes all of its pools or none. No task is lost, and each change
   * is logged.
   *
   * @return what changed
   * @throws SettingsException if any pool refuses its settings; the old document then stays
   * @throws IllegalStateException if this tuner is closed
   */
  public List<SettingsChange> apply(SettingsDocument next) {
    Objects.requireNonNull(next, "document");
    List<Change> planned = null;
    while (planned == null) {
      planned = tryCommit(next);
    }
    List<SettingsChange> changes = new ArrayList<>();
    planned.forEach(change -> changes.addAll(change.propagate()));
    return List.copyOf(changes);
  }

  /**
   * The scope is the user's code, and so is asked before the lock is taken. Returns null if a pool
   * has been made since then, which would keep the old document.
   */
  private @Nullable List<Change> tryCommit(SettingsDocument next) {
    Map<Engine, ManagedPool> asked = poolsNamedBy(next);
    List<Engine> seen =
        asked.values().stream().filter(this::sees).map(PoolRegistry::engineOf).toList();
    synchronized (Tuning.LOCK) {
      if (closed) {
        throw new IllegalStateException("The tuner for " + source + " is closed.");
      }
      return asked.keySet().containsAll(poolsNamedBy(next).keySet()) ? commit(next, seen) : null;
    }
  }

  /** Returns the pools that the present document or the next one names. */
  private Map<Engine, ManagedPool> poolsNamedBy(SettingsDocument next) {
    Map<Engine, ManagedPool> pools = new LinkedHashMap<>();
    for (ManagedPool pool : PoolRegistry.alive()) {
      Engine engine = PoolRegistry.engineOf(pool);
      if (names(next, engine) || names(document, engine)) {
        pools.put(engine, pool);
      }
    }
    return pools;
  }

  private static boolean names(SettingsDocument document, Engine engine) {
    return document.poolNames().contains(engine.traits.name());
  }

  private boolean sees(ManagedPool pool) {
    return PoolRegistry.engineOf(pool).tuning.wasBuiltBy(token) || scope.test(pool);
  }

  /** Under the lock: puts a document into force for some pools, or throws and changes nothing. */
  private List<Change> commit(SettingsDocument next, List<Engine> engines) {
    List<Change> planned = new ArrayList<>();
    for (Engine engine : engines) {
      Change change = engine.tuning.planFor(token, source, next);
      if (change != null) {
        planned.add(change);
      }
    }
    planned.forEach(Change::commit);
    document = next;
    return planned;
  }

  /** Tunes a new pool. Its builder did not ask for these settings, so a refusal is only logged. */
  void tuneNew(ManagedPool pool) {
    Engine engine = PoolRegistry.engineOf(pool);
    try {
      if (!sees(pool)) {
        return;
      }
      List<Change> planned;
      synchronized (Tuning.LOCK) {
        planned =
            closed || !names(document, engine) ? List.of() : commit(document, List.of(engine));
      }
      planned.forEach(Change::propagate);
    } catch (SettingsException refusal) {
      engine.tuning.logRefusal(source, refusal);
    } catch (Throwable fromScope) {
      engine.events.userCodeThrew("A tuner", fromScope);
    }
  }

  /** Returns the names in the document that no live pool has. */
  public Set<String> missingPools() {
    Set<String> missing = new LinkedHashSet<>(document.poolNames());
    PoolRegistry.pools().stream()
        .filter(this::sees)
        .forEach(pool -> missing.remove(PoolRegistry.engineOf(pool).traits.name()));
    return Collections.unmodifiableSet(missing);
  }

  /**
   * Returns a builder whose pool gets the document's settings, also those that cannot change live.
   * Its {@code build()} throws a {@link SettingsException} if they do not fit.
   */
  public ExecutorBuilder executor(String name) {
    ExecutorBuilder builder = MillraceExecutor.builder(name);
    tuneAtBuild(builder.options);
    return builder;
  }

  private void tuneAtBuild(PoolOptions options) {
    options.source = token;
    options.beforeBuild = this::withFixedSettings;
  }

  private PoolConfig withFixedSettings(PoolConfig config) {
    try {
      return ConfigSettings.withFixedSettings(config, document);
    } catch (SettingsException refusal) {
      throw new SettingsException(Text.oneLine(source) + ": " + refusal.getMessage());
    }
  }

  /** As {@link #executor}, for a scheduler. */
  public SchedulerBuilder scheduler(String name) {
    SchedulerBuilder builder = MillraceScheduler.builder(name);
    tuneAtBuild(builder.options);
    return builder;
  }

  /**
   * Returns, by name, all the settings that executors built from a document would have.
   *
   * @throws SettingsException if those of any do not fit together
   */
  public static Map<String, PoolSettings> effective(SettingsDocument document) {
    Map<String, PoolSettings> pools = new LinkedHashMap<>();
    for (String name : document.poolNames()) {
      PoolConfig config =
          MillraceExecutor.builder(name).settings(document.pool(name)).options.config;
      pools.put(name, ConfigSettings.read(config));
    }
    return Collections.unmodifiableMap(pools);
  }

  /** Stops tuning. The pools keep their settings, as if their code had given them. */
  @Override
  public void close() {
    PoolRegistry.TUNERS.remove(this);
    synchronized (Tuning.LOCK) {
      closed = true;
      PoolRegistry.alive().forEach(pool -> PoolRegistry.engineOf(pool).tuning.sourceClosed(token));
    }
  }
}
