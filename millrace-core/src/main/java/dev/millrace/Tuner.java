package dev.millrace;

import static dev.millrace.PoolRegistry.engineOf;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.tuning.ConfigSettings;
import dev.millrace.engine.tuning.DocumentChange;
import dev.millrace.engine.tuning.DocumentChange.Targets;
import dev.millrace.engine.tuning.SettingsSource;
import dev.millrace.engine.tuning.Tuning;
import dev.millrace.internal.support.Text;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.SourceStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps pools in line with one source of settings, such as a file. It tunes every pool whose name
 * its document has, whoever built it, also if it is only {@linkplain WatchedPool watched} or comes
 * later.
 *
 * <p>A source's value stands over the one that the code gave, which counts again when the key
 * leaves the document. Of two sources that give one key, the one that changed it last wins.
 *
 * <pre>{@code
 * try (Tuner tuner = new Tuner("database");
 *     MillraceExecutor orders = tuner.executor("orders").build()) {
 *   tuner.apply(SettingsDocument.of(Map.of("millrace.pools.orders.max-threads", "64")));
 *   System.out.println(orders.getMaximumPoolSize()); // 64
 * }
 * }</pre>
 *
 * <p>It is thread-safe, and stays in the {@link PoolRegistry} until it is closed.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class Tuner implements AutoCloseable {
  private final String source;
  private final Predicate<? super RegisteredPool> scope;

  private final SettingsSource token;

  // Written under Tuning.LOCK.
  private volatile SourceStatus.@Nullable Refusal refusal;
  private volatile boolean closed;

  /**
   * Creates a tuner of all pools in this JVM, with an empty document.
   *
   * @param source what the log calls the source of each change, such as a file's name
   */
  public Tuner(String source) {
    this(source, any -> true);
  }

  /**
   * Creates a tuner that sees only the pools from its own builders, and those that pass a test.
   *
   * @param source what the log calls the source of each change, such as a file's name
   * @param scope the test. It is called for a new pool as {@link PoolRegistry#observeAll}
   *     describes, and again at each later use.
   */
  public Tuner(String source, Predicate<? super RegisteredPool> scope) {
    this.scope = Objects.requireNonNull(scope, "scope");
    this.source = Objects.requireNonNull(source, "source");
    this.token = new SettingsSource(source);
    PoolRegistry.TUNERS.add(this);
  }

  /**
   * Replaces the document, and retunes all of its pools or none. No task is lost, and each change
   * is logged. The outcome shows in {@link #status}.
   *
   * @param next all of the source's settings; a key that it leaves out is withdrawn
   * @return the settings whose values changed
   * @throws SettingsException if any pool refuses its settings; the old document then stays
   * @throws IllegalStateException if this tuner is closed
   */
  public List<SettingsChange> apply(SettingsDocument next) {
    Objects.requireNonNull(next, "document");
    DocumentChange change = new DocumentChange(token, next, !next.equals(token.document));
    try {
      boolean done = false;
      while (!done) {
        done = tryCommit(next, change);
      }
    } catch (RuntimeException e) {
      refuse(e instanceof SettingsException ? String.valueOf(e.getMessage()) : Text.oneLine(e));
      throw e;
    } finally {
      change.end();
    }
    return change.propagate();
  }

  /**
   * The scope is the user's code, and so is asked before the lock is taken. Returns false if a pool
   * has been made since then, which would keep the old document.
   */
  private boolean tryCommit(SettingsDocument next, DocumentChange change) {
    checkOpen();
    Map<Long, RegisteredPool> asked = poolsNamedBy(next);
    Targets seen =
        targets(asked.values().stream().filter(this::sees).filter(this::takesSettings).toList());
    change.prepare(seen);
    synchronized (Tuning.LOCK) {
      checkOpen();
      if (!asked.keySet().containsAll(poolsNamedBy(next).keySet()) || !change.tryCommit(seen)) {
        return false;
      }
      token.document = next;
      refusal = null;
      return true;
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The tuner for " + source + " is closed.");
    }
  }

  /** Returns, by id, the pools that the present document or the next one names. */
  private Map<Long, RegisteredPool> poolsNamedBy(SettingsDocument next) {
    Map<Long, RegisteredPool> pools = new LinkedHashMap<>();
    for (RegisteredPool pool : PoolRegistry.registered()) {
      if (names(next, pool) || names(token.document, pool)) {
        pools.put(pool instanceof ManagedPool own ? engineOf(own).id : pool.id(), pool);
      }
    }
    return pools;
  }

  private static boolean names(SettingsDocument document, RegisteredPool pool) {
    return document.poolNames().contains(nameOf(pool));
  }

  /** A subclass of one of Millrace's pools can override {@code name()} and {@code id()}. */
  private static String nameOf(RegisteredPool pool) {
    return pool instanceof ManagedPool own ? engineOf(own).traits.name() : pool.name();
  }

  private boolean sees(RegisteredPool pool) {
    return (pool instanceof ManagedPool own && engineOf(own).tuning.wasBuiltBy(token))
        || scope.test(pool);
  }

  /** Returns false, with a warning, for a pool of another copy of Millrace. */
  private boolean takesSettings(RegisteredPool pool) {
    if (pool instanceof WatchedPool watched && watched.managed != null) {
      watched.events.warnOnce(
          "takes no settings from "
              + Text.oneLine(source)
              + ", since it belongs to the application's own copy of Millrace. Give them to that.",
          null);
      return false;
    }
    return true;
  }

  private static Targets targets(List<RegisteredPool> pools) {
    Targets targets = new Targets(new ArrayList<>(), new ArrayList<>());
    for (RegisteredPool pool : pools) {
      if (pool instanceof ManagedPool own) {
        targets.own().add(engineOf(own).tuning);
      } else {
        targets.watched().add(((WatchedPool) pool).tuning);
      }
    }
    return targets;
  }

  /** Tunes a new pool. Its maker did not ask for these settings, so a refusal is not thrown. */
  void tuneNew(RegisteredPool pool) {
    try {
      boolean done = !sees(pool);
      while (!done) {
        done = tryTuneNew(pool);
      }
    } catch (SettingsException e) {
      if (pool instanceof ManagedPool own) {
        engineOf(own).tuning.logRefusal(source, e);
      } else {
        ((WatchedPool) pool).tuning.logRefusal(source, e);
      }
    } catch (Throwable fromScope) {
      if (pool instanceof ManagedPool own) {
        engineOf(own).events.userCodeThrew("A tuner", fromScope);
      } else {
        ((WatchedPool) pool).events.userCodeThrew("A tuner", fromScope);
      }
    }
  }

  /** Returns false if the document was replaced meanwhile. */
  @SuppressWarnings("ReferenceEquality")
  private boolean tryTuneNew(RegisteredPool pool) {
    SettingsDocument present;
    synchronized (Tuning.LOCK) { // Waits for a commit that has not seen this pool.
      present = token.document;
    }
    if (closed || !names(present, pool) || !takesSettings(pool)) {
      return true;
    }
    Targets target = targets(List.of(pool));
    DocumentChange change = new DocumentChange(token, present, true);
    try {
      change.prepare(target);
      synchronized (Tuning.LOCK) {
        if (closed || present != token.document || !change.tryCommit(target)) {
          return false;
        }
      }
    } catch (SettingsException e) {
      synchronized (Tuning.LOCK) {
        if (present != token.document) {
          return false;
        }
        if (refusal == null) { // That of a later document matters more.
          refuse(String.valueOf(e.getMessage()));
        }
      }
      throw e;
    } finally {
      change.end();
    }
    change.propagate();
    return true;
  }

  /**
   * Checks that a watched pool would take its settings from a document, and changes nothing. The
   * pool need not be in this tuner's scope. Its setters are not called, and could still refuse.
   *
   * @param next the document that might be applied
   * @param pool the pool whose settings are checked
   * @throws SettingsException as {@link #apply} would for that pool
   */
  public void check(SettingsDocument next, WatchedPool pool) {
    Objects.requireNonNull(next, "document");
    if (pool.managed == null) {
      pool.tuning.check(token, next);
    }
  }

  /**
   * Records that the source's latest settings were refused before they got to {@link #apply}, as
   * when a file cannot be read. That stands until a document is applied. It logs nothing.
   *
   * @param reason what {@link #status} is to show; it is made into one line
   */
  public void refuse(String reason) {
    String line = reason.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]+", " ").strip();
    synchronized (Tuning.LOCK) {
      SourceStatus.Refusal last = refusal;
      if (!closed && (last == null || !last.reason().equals(line))) {
        refusal = new SourceStatus.Refusal(line, Instant.now());
      }
    }
  }

  /** {@return whether the source's latest settings were refused, and why} */
  public SourceStatus status() {
    return new SourceStatus(source, Optional.ofNullable(refusal));
  }

  /** {@return the names in the document that no live pool has} */
  public Set<String> missingPools() {
    Set<String> missing = new LinkedHashSet<>(token.document.poolNames());
    Stream.<RegisteredPool>concat(PoolRegistry.pools().stream(), PoolRegistry.watched().stream())
        .filter(this::sees)
        .forEach(pool -> missing.remove(nameOf(pool)));
    return Collections.unmodifiableSet(missing);
  }

  /**
   * Starts to build a pool that gets the document's settings, also those that cannot change later.
   * What is set on the builder applies where the document is silent.
   *
   * @param name the pool's name in the document, which need not have it yet
   * @return a builder whose {@code build()} throws a {@link SettingsException} if the two do not
   *     fit together
   * @throws IllegalArgumentException if the name is not {@linkplain MillraceExecutor#builder valid}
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
      return ConfigSettings.withFixedSettings(config, token.document);
    } catch (SettingsException e) {
      throw new SettingsException(Text.oneLine(source) + ": " + e.getMessage());
    }
  }

  /**
   * As {@link #executor}, for a scheduler.
   *
   * @param name the scheduler's name in the document, which need not have it yet
   * @return a builder whose {@code build()} throws a {@link SettingsException} if the settings do
   *     not fit
   * @throws IllegalArgumentException if the name is not {@linkplain MillraceScheduler#builder
   *     valid}
   */
  public SchedulerBuilder scheduler(String name) {
    SchedulerBuilder builder = MillraceScheduler.builder(name);
    tuneAtBuild(builder.options);
    return builder;
  }

  /**
   * Works out the settings that executors built from a document would have. It builds no pool.
   *
   * @param document applied over the builder's defaults
   * @return all settings of each pool, by its name
   * @throws SettingsException if those of any pool do not fit together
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

  /**
   * Stops tuning. The pools keep their settings, as if their code had given them, though {@link
   * RegisteredPool#origins} still names this source.
   */
  @Override
  public void close() {
    PoolRegistry.TUNERS.remove(this);
    synchronized (Tuning.LOCK) {
      closed = true;
      Targets all = targets(PoolRegistry.registered());
      all.own().forEach(pool -> pool.sourceClosed(token));
      all.watched().forEach(pool -> pool.sourceClosed(token));
    }
  }
}
