package dev.millrace.spring.internal.adoption;

import dev.millrace.ManagedPool;
import dev.millrace.WatchedPool;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.properties.MillraceProperties.Adopt;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** Decides whether one of the application's executors is adopted, watched or left alone. */
final class OwnPools {
  private final ContextPools pools;
  private final StartupReport report;

  /** By name, why a copy has failed. */
  private final Map<String, String> failures = new ConcurrentHashMap<>();

  OwnPools(ContextPools pools, StartupReport report) {
    this.pools = pools;
    this.report = report;
  }

  /** Returns whether the settings give the pool of that name a key or a lane. */
  boolean isNamed(String name) {
    return pools.settings().poolNames().contains(name);
  }

  private boolean isWanted(String name) {
    return pools.options().adopt() == Adopt.ALL || isNamed(name);
  }

  /** Returns the executor with its copy, or null if it is not to be adopted, or cannot be. */
  @Nullable Adoption adopt(String name, Object executor) {
    if (!isWanted(name) || Adoption.obstacle(executor) != null) {
      return null;
    }
    try {
      Adoption adoption = Adoption.of((ExecutorConfigurationSupport) executor, name, pools);
      report.adopted(name);
      return adoption;
    } catch (IllegalStateException unreadable) {
      failures.put(name, String.valueOf(unreadable.getMessage()));
      return null;
    }
  }

  /**
   * Watches the JDK pool of an executor that was not adopted.
   *
   * @param obstacle why it could not have been, if the executor itself does not tell
   */
  void watch(String name, Object executor, @Nullable String obstacle) {
    Object target =
        Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(executor), executor);
    try {
      List<Object> found = PoolFinder.within(target);
      if (found.size() > 1) {
        report.leftAlone(name, "it wraps several pools");
      } else {
        watchPoolOf(
            found.isEmpty() ? target : found.get(0), name, whyNotAdopted(name, target, obstacle));
      }
    } catch (RuntimeException refused) { // Also from a subclass's getter. It must not stop a start.
      report.leftAlone(name, Objects.requireNonNullElse(refused.getMessage(), refused.toString()));
    }
  }

  private void watchPoolOf(Object executor, String name, String whyNotAdopted) {
    Object pool =
        executor instanceof ExecutorConfigurationSupport
            ? SpringFields.read(executor, "executor", ExecutorService.class)
            : executor;
    if (pool == null || isHollow(pool)) {
      report.leftAlone(name, "it has not been initialized");
    } else if (!PoolFinder.hasOwnPool(pool)) {
      report.leftAlone(name, "its class, " + pool.getClass().getName() + ", shows no pool");
    } else if (!(pool instanceof ManagedPool)) {
      WatchedPool watched = pools.watch(name, (ExecutorService) pool);
      if (watched != null) {
        if (executor instanceof ThreadPoolTaskExecutor bean) {
          SizeMirror.attach(watched, bean);
        }
        report.watched(name, whyNotAdopted);
      }
    }
  }

  /** A mock is made without a constructor, and so lacks what every real pool has. */
  private static boolean isHollow(Object pool) {
    return (pool instanceof ThreadPoolExecutor threads && threads.getQueue() == null)
        || (pool instanceof ForkJoinPool forks && forks.getFactory() == null);
  }

  private String whyNotAdopted(String name, Object executor, @Nullable String obstacle) {
    String own = Adoption.obstacle(executor);
    if (own != null || obstacle != null) {
      return own != null ? own : Objects.requireNonNull(obstacle);
    }
    return isWanted(name)
        ? failures.getOrDefault(name, "it was made before the starter could adopt it")
        : "to adopt it, name it under millrace.pools or set millrace.adopt=all";
  }
}
