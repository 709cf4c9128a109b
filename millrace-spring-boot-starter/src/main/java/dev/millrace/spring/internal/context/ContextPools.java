package dev.millrace.spring.internal.context;

import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import dev.millrace.RegisteredPool;
import dev.millrace.Tuner;
import dev.millrace.WatchedPool;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.properties.MillraceProperties;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.Subscription;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * One application context's pools, kept in sync with its environment. It is made before any other
 * bean, and so is closed after them.
 */
public final class ContextPools implements AutoCloseable {
  public static final String EXECUTOR = "applicationTaskExecutor";
  public static final String MVC_EXECUTOR = "mvcTaskExecutor";
  public static final String SCHEDULER = "taskScheduler";
  public static final String TOMCAT = "tomcat";
  public static final String ASYNC_CONFIGURER = "asyncConfigurer";

  /** The names under {@code millrace.pools} that stand for a part of Spring, and make no bean. */
  public static final Set<String> BOOT_POOL_NAMES =
      Set.of(EXECUTOR, MVC_EXECUTOR, SCHEDULER, TOMCAT, ASYNC_CONFIGURER);

  private final @Nullable ContextPools parent;
  private final PoolScope scope;
  private final ContextSettings settings;

  /** The names of the pools that the starter has built. */
  private final Set<String> built = ConcurrentHashMap.newKeySet();

  /** The pools that the starter has asked to watch. */
  private final Set<WatchedPool> watchedHere = ConcurrentHashMap.newKeySet();

  /** Reads the environment and applies it, or throws a {@link SettingsException}. */
  public ContextPools(ConfigurableApplicationContext context) {
    ApplicationContext parentContext = context.getParent();
    parent =
        parentContext == null
            ? null
            : parentContext.getBeanProvider(ContextPools.class).getIfAvailable();
    scope = new PoolScope();
    try {
      settings =
          new ContextSettings(
              context, BOOT_POOL_NAMES, scope::owns, new UnusedSettings(context, this)::warn);
    } catch (RuntimeException e) {
      scope.close();
      throw e;
    }
  }

  /** Returns what keeps this context's pools in line with its settings. */
  public ContextSettings source() {
    return settings;
  }

  /** Returns the starter's options, as they were at start-up. */
  public MillraceProperties options() {
    return settings.options();
  }

  /** Returns the names under {@code millrace.pools}. */
  public List<String> names() {
    SettingsDocument document = settings();
    return document.poolNames().stream().filter(document::declares).toList();
  }

  /** Returns the settings that the environment gave last. */
  public SettingsDocument settings() {
    return settings.document();
  }

  /** Builds a pool that belongs to this context, from one of the tuner's builders. */
  public <P extends ManagedPool> P build(Function<Tuner, P> factory) {
    enter();
    P pool = settings.build(factory);
    built.add(pool.name());
    return pool;
  }

  boolean hasBuilt(String name) {
    return built.contains(name);
  }

  /**
   * Watches a JDK pool until this context closes. Returns null if it is watched already.
   *
   * @throws IllegalArgumentException if it cannot be watched
   */
  public @Nullable WatchedPool watch(String name, ExecutorService pool) {
    if (PoolRegistry.watched().stream().anyMatch(it -> it.pool().orElse(null) == pool)) {
      return null;
    }
    enter();
    WatchedPool watched = PoolRegistry.watch(name, pool);
    watchedHere.add(watched);
    Subscription unused =
        watched.observe(
            new PoolObserver() {
              @Override
              public void detached() {
                watchedHere.remove(watched);
              }
            });
    return watched;
  }

  /** Returns a pool of this context that has that name and takes tasks, if there is one. */
  public @Nullable ExecutorService running(String name) {
    Stream<ExecutorService> watched =
        PoolRegistry.watched().stream()
            .filter(pool -> pool.name().equals(name) && owns(pool))
            .flatMap(pool -> pool.pool().stream());
    return Stream.concat(owned().stream().filter(pool -> pool.name().equals(name)), watched)
        .filter(pool -> !pool.isShutdown())
        .findFirst()
        .orElse(null);
  }

  /** Claims for this context the pools that the calling thread is about to make. */
  public void enter() {
    scope.enter();
  }

  /** Returns whether a pool belongs to this context, and not to an ancestor or another. */
  public boolean owns(RegisteredPool pool) {
    return scope.owns(pool);
  }

  /** Returns the live pools of this context, oldest first. */
  public List<ManagedPool> owned() {
    return PoolRegistry.pools().stream().filter(this::owns).toList();
  }

  /** Returns the live pools of this context and of its ancestors, oldest first. */
  public List<ManagedPool> visible() {
    return PoolRegistry.pools().stream().filter(this::isVisible).toList();
  }

  /** Returns the watched pools of this context and of its ancestors, oldest first. */
  public List<WatchedPool> visibleWatched() {
    return PoolRegistry.watched().stream().filter(this::isVisible).toList();
  }

  private boolean isVisible(RegisteredPool pool) {
    return owns(pool) || (parent != null && parent.isVisible(pool));
  }

  /** Checks the settings against the pools, once all beans have been made. */
  public void started() {
    settings.started();
  }

  @Override
  public void close() {
    settings.close();
    watchedHere.forEach(WatchedPool::close);
    scope.close();
  }
}
