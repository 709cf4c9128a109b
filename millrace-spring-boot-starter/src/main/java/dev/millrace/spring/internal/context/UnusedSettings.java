package dev.millrace.spring.internal.context;

import dev.millrace.WatchedPool;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.springframework.context.ConfigurableApplicationContext;

/** Warns, once each, of settings that reach no pool or that have created a duplicate. */
final class UnusedSettings {
  private static final Logger LOG = System.getLogger("dev.millrace");

  private final ConfigurableApplicationContext context;
  private final ContextPools pools;
  private List<String> warned = List.of(); // Guarded by this.

  UnusedSettings(ConfigurableApplicationContext context, ContextPools pools) {
    this.context = context;
    this.pools = pools;
  }

  synchronized void warn() {
    List<String> warnings = new ArrayList<>();
    for (String name : missing()) {
      warnings.add(noEffect(name, whyMissing(name) + "."));
    }
    for (WatchedPool pool : pools.visibleWatched()) {
      String why = pools.owns(pool) ? pools.source().whyNotTuned(pool) : null;
      if (why != null) {
        warnings.add(noEffect(pool.name(), "that pool is only watched. " + why));
      }
    }
    for (String name : pools.names()) {
      if (name.matches(".+\\.lanes\\.[^.]+")) {
        warnings.add(
            "millrace.pools.%s is a pool of that name. The keys of a lane go under millrace.lanes.POOL.LANE."
                .formatted(name));
      }
      if (isDuplicated(name)) {
        warnings.add(
            "millrace.pools.%s made a second pool of that name, since it was injected before yours existed. To have yours alone, make it a bean of that name."
                .formatted(name));
      }
    }
    if (pools.source().hasDefaults() && pools.names().isEmpty()) {
      warnings.add("millrace.defaults has no effect: no pool is named under millrace.pools.");
    }
    warnings.stream().filter(it -> !warned.contains(it)).forEach(it -> LOG.log(Level.WARNING, it));
    warned = warnings;
  }

  private String noEffect(String pool, String why) {
    String section = pools.settings().declares(pool) ? "pools" : "lanes";
    return "millrace.%s.%s has no effect: %s".formatted(section, pool, why);
  }

  private Set<String> missing() {
    Set<String> missing = new LinkedHashSet<>(pools.settings().poolNames());
    pools.visible().forEach(pool -> missing.remove(pool.name()));
    pools.visibleWatched().forEach(pool -> missing.remove(pool.name()));
    missing.removeIf(this::isPendingLazyBean);
    return missing;
  }

  private boolean isDuplicated(String name) {
    return pools.hasBuilt(name)
        && !ContextPools.BOOT_POOL_NAMES.contains(name)
        && pools.owned().stream().filter(pool -> pool.name().equals(name)).count() > 1;
  }

  /** Returns whether there is a lazy bean of that name, which may turn out to be the pool. */
  private boolean isPendingLazyBean(String name) {
    var factory = context.getBeanFactory();
    return factory.containsBeanDefinition(name)
        && factory.getBeanDefinition(name).isLazyInit()
        && !factory.containsSingleton(name);
  }

  private String whyMissing(String pool) {
    if (ContextPools.BOOT_POOL_NAMES.contains(pool)) {
      return "that part of this application is absent, or not a Millrace pool of its own";
    }
    if (context.containsBean(pool)) {
      return "the bean of that name is neither a Millrace pool of that name, nor a pool that can be watched";
    }
    return pools.settings().declares(pool)
        ? "there is no such pool, and a new one takes a restart"
        : "there is no such pool, and only a name under millrace.pools makes one";
  }
}
