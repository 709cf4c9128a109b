package dev.millrace.spring.internal.adoption;

import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadPoolExecutor;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.util.ReflectionUtils;

/**
 * Looks inside proxies and wrappers, such as Spring Security's, for the executor that has the
 * threads. It reads fields, since few wrappers have a getter and a call would count on a mock.
 */
final class PoolFinder {
  private PoolFinder() {}

  /** Returns whether the executor is a pool, or one of Spring's beans that make their own. */
  static boolean hasOwnPool(Object executor) {
    return executor instanceof ExecutorConfigurationSupport
        || executor instanceof ThreadPoolExecutor
        || executor instanceof ForkJoinPool;
  }

  /** Returns the executors with a pool of their own to which this one leads. */
  static List<Object> within(Object executor) {
    List<Object> found = new ArrayList<>();
    search(executor, Collections.newSetFromMap(new IdentityHashMap<>()), found);
    return found;
  }

  private static void search(Object executor, Set<Object> seen, List<Object> found) {
    Object target =
        Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(executor), executor);
    if (!seen.add(target)) {
      return;
    }
    if (hasOwnPool(target)) {
      found.add(target);
      return;
    }
    ReflectionUtils.doWithFields(
        target.getClass(),
        field -> {
          if (field.trySetAccessible() && field.get(target) instanceof Executor inner) {
            search(inner, seen, found);
          }
        },
        // The JDK's wrappers exist to keep their pools from being resized.
        field ->
            !Modifier.isStatic(field.getModifiers())
                && field.getDeclaringClass().getModule() != ExecutorService.class.getModule());
  }
}
