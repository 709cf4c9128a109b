package dev.millrace.spring.internal.context;

import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import dev.millrace.Tuner;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.properties.MillraceProperties;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * One application context's pools, kept in sync with its environment. It is made before any other
 * bean, and so is closed after them.
 */
public final class ContextPools implements SmartInitializingSingleton, AutoCloseable {
  public static final String EXECUTOR = "applicationTaskExecutor";
  public static final String MVC_EXECUTOR = "mvcTaskExecutor";
  public static final String SCHEDULER = "taskScheduler";
  public static final String TOMCAT = "tomcat";

  /** The names under {@code millrace.pools} that retune Boot's pools, and make no bean. */
  public static final Set<String> BOOT_POOL_NAMES =
      Set.of(EXECUTOR, MVC_EXECUTOR, SCHEDULER, TOMCAT);

  private static final Logger LOG = System.getLogger("dev.millrace");

  private final ConfigurableApplicationContext context;
  private final @Nullable ContextPools parent;
  private final PoolScope scope;
  private final ContextSettings settings;

  /** The names of the pools that the starter has built. */
  private final Set<String> built = ConcurrentHashMap.newKeySet();

  private List<String> warned = List.of(); // Guarded by this.

  /** Reads the environment and applies it, or throws a {@link SettingsException}. */
  public ContextPools(ConfigurableApplicationContext context) {
    this.context = context;
    ApplicationContext parentContext = context.getParent();
    parent =
        parentContext == null
            ? null
            : parentContext.getBeanProvider(ContextPools.class).getIfAvailable();
    scope = new PoolScope();
    try {
      settings = new ContextSettings(context, BOOT_POOL_NAMES, scope::owns, this::logWarnings);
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

  /** Claims for this context the pools that the calling thread is about to make. */
  public void enter() {
    scope.enter();
  }

  /** Returns whether a pool belongs to this context, and not to an ancestor or another. */
  public boolean owns(ManagedPool pool) {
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

  private boolean isVisible(ManagedPool pool) {
    return owns(pool) || (parent != null && parent.isVisible(pool));
  }

  @Override
  public void afterSingletonsInstantiated() {
    settings.started();
  }

  /** Warns, once each, of settings that reach no pool or that have created a duplicate. */
  private synchronized void logWarnings() {
    Set<String> missing = new LinkedHashSet<>(settings().poolNames());
    visible().forEach(pool -> missing.remove(pool.name()));
    missing.removeIf(this::isPendingLazyBean);
    List<String> warnings = new ArrayList<>();
    for (String name : missing) {
      String section = settings().declares(name) ? "pools" : "lanes";
      warnings.add("millrace.%s.%s has no effect: %s.".formatted(section, name, whyMissing(name)));
    }
    for (String name : names()) {
      if (name.matches(".+\\.lanes\\.[^.]+")) {
        warnings.add(
            "millrace.pools.%s is a pool of that name. The keys of a lane go under millrace.lanes.POOL.LANE."
                .formatted(name));
      }
    }
    names().stream()
        .filter(this::isDuplicated)
        .map(
            name ->
                "millrace.pools.%s made a second pool of that name. To have yours alone, give its bean that name."
                    .formatted(name))
        .forEach(warnings::add);
    if (settings.hasDefaults() && names().isEmpty()) {
      warnings.add("millrace.defaults has no effect: no pool is named under millrace.pools.");
    }
    for (String warning : warnings) {
      if (!warned.contains(warning)) {
        LOG.log(Level.WARNING, warning);
      }
    }
    warned = warnings;
  }

  private boolean isDuplicated(String name) {
    return built.contains(name)
        && !BOOT_POOL_NAMES.contains(name)
        && owned().stream().filter(pool -> pool.name().equals(name)).count() > 1;
  }

  /** Returns whether there is a lazy bean of that name, which may turn out to be the pool. */
  private boolean isPendingLazyBean(String name) {
    var factory = context.getBeanFactory();
    return factory.containsBeanDefinition(name)
        && factory.getBeanDefinition(name).isLazyInit()
        && !factory.containsSingleton(name);
  }

  private String whyMissing(String pool) {
    if (BOOT_POOL_NAMES.contains(pool)) {
      return "that part of this application is absent, or not a Millrace pool of its own";
    }
    if (context.containsBean(pool)) {
      return "the bean of that name is not a Millrace pool of that name";
    }
    return settings().declares(pool)
        ? "there is no such pool, and a new one takes a restart"
        : "there is no such pool, and only a name under millrace.pools makes one";
  }

  @Override
  public void close() {
    settings.close();
    scope.close();
  }
}
