package dev.millrace.spring;

import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import dev.millrace.Tuner;
import dev.millrace.settings.SettingsException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * One application context's pools, kept in line with its environment. It is made before any other
 * bean, and so is closed after them.
 */
final class ContextPools implements SmartInitializingSingleton, AutoCloseable {
  static final String EXECUTOR = "applicationTaskExecutor";
  static final String MVC_EXECUTOR = "mvcTaskExecutor";
  static final String SCHEDULER = "taskScheduler";
  static final String TOMCAT = "tomcat";

  /** The names under {@code millrace.pools} that only retune, and make no bean. */
  static final Set<String> OWN_NAMES = Set.of(EXECUTOR, MVC_EXECUTOR, SCHEDULER, TOMCAT);

  static final Logger LOG = System.getLogger("dev.millrace");

  final MillraceProperties options;

  private final ConfigurableApplicationContext context;
  private final @Nullable ContextPools parent;
  private final PoolScope scope;
  private final Tuner tuner;

  // Written under this object's monitor.
  private volatile PoolDocument document;
  private List<String> warned = List.of();
  private boolean closed;

  ContextPools(ConfigurableApplicationContext context) {
    this.context = context;
    ApplicationContext above = context.getParent();
    parent = above == null ? null : above.getBeanProvider(ContextPools.class).getIfAvailable();
    options = Options.read(context.getEnvironment());
    document = readDocument(context, Set.of());
    scope = new PoolScope();
    tuner = new Tuner("Spring's environment", scope::owns);
    try {
      apply(document);
    } catch (RuntimeException refusal) {
      close();
      throw refusal;
    }
  }

  private static PoolDocument readDocument(ApplicationContext context, Set<String> namesInUse) {
    List<String> fixedNames = new ArrayList<>(OWN_NAMES);
    fixedNames.addAll(namesInUse);
    String[] executors = context.getBeanNamesForType(Executor.class, true, false);
    return new PoolDocument(context.getEnvironment(), fixedNames, List.of(executors));
  }

  private void apply(PoolDocument next) {
    try {
      tuner.apply(next.settings);
    } catch (SettingsException refusal) {
      throw next.explain(refusal);
    }
    document = next;
  }

  /** Returns the names under {@code millrace.pools}. */
  Set<String> names() {
    return document.settings.poolNames();
  }

  /** Makes a pool of this context's, from one of the tuner's builders. */
  <P extends ManagedPool> P build(Function<Tuner, P> maker) {
    enter();
    try {
      return maker.apply(tuner);
    } catch (SettingsException refusal) {
      throw document.explain(refusal);
    }
  }

  /** Claims for this context the pools that the calling thread is about to make. */
  void enter() {
    scope.enter();
  }

  boolean owns(ManagedPool pool) {
    return scope.owns(pool);
  }

  /** Returns the live pools of this context and of its ancestors, oldest first. */
  List<ManagedPool> visible() {
    return PoolRegistry.pools().stream().filter(this::sees).toList();
  }

  private boolean sees(ManagedPool pool) {
    return owns(pool) || (parent != null && parent.sees(pool));
  }

  @Override
  public synchronized void afterSingletonsInstantiated() {
    // A pool that others built only logs a refusal of its settings. Asked again, it throws.
    apply(document);
    reportUnused();
  }

  /** Retunes all pools from the environment, or logs why not. */
  synchronized void refresh() {
    if (closed) {
      return;
    }
    try {
      Options.checkUnchanged(options, Options.read(context.getEnvironment()));
      apply(readDocument(context, names()));
      reportUnused();
    } catch (SettingsException refusal) {
      LOG.log(Level.ERROR, "The refresh has changed no pool. " + refusal.getMessage());
    }
  }

  /** Warns once of each group of keys that reaches no pool, or one too many. */
  private void reportUnused() {
    Set<String> missing = new LinkedHashSet<>(names());
    visible().forEach(pool -> missing.remove(pool.name()));
    missing.removeIf(this::isYetToBeBuilt);
    List<String> warnings = new ArrayList<>();
    for (String name : missing) {
      warnings.add("millrace.pools.%s has no effect: %s.".formatted(name, whyNo(name)));
    }
    names().stream()
        .filter(this::hasTwin)
        .map(
            name ->
                "millrace.pools.%s made a second pool of that name. To have yours alone, give its bean that name."
                    .formatted(name))
        .forEach(warnings::add);
    if (document.hasDefaults() && names().isEmpty()) {
      warnings.add("millrace.defaults has no effect: no pool is named under millrace.pools.");
    }
    for (String warning : warnings) {
      if (!warned.contains(warning)) {
        LOG.log(Level.WARNING, warning);
      }
    }
    warned = warnings;
  }

  private boolean hasTwin(String name) {
    List<ManagedPool> named =
        visible().stream().filter(pool -> owns(pool) && pool.name().equals(name)).toList();
    return named.size() > 1 && named.stream().anyMatch(NamedPool.class::isInstance);
  }

  /** A lazy bean may well turn out to be that pool. */
  private boolean isYetToBeBuilt(String name) {
    var factory = context.getBeanFactory();
    return factory.containsBeanDefinition(name)
        && factory.getBeanDefinition(name).isLazyInit()
        && !factory.containsSingleton(name);
  }

  private String whyNo(String pool) {
    if (OWN_NAMES.contains(pool)) {
      return "that part of this application is absent, or not a Millrace pool of its own";
    }
    return context.containsBean(pool)
        ? "the bean of that name is not a Millrace pool of that name"
        : "there is no such pool, and a new one takes a restart";
  }

  @Override
  public synchronized void close() {
    closed = true;
    tuner.close();
    scope.close();
  }
}
