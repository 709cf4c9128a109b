package dev.millrace.spring.internal.context;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.MergedBeanDefinitionPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.ClassUtils;

/**
 * Makes Spring destroy the application's own pools with {@code shutdown()}, as it does the JDK's.
 * By default it would infer {@code close()}, which waits for every timer and every task.
 *
 * <p>A destroy method that the application has named or overridden is kept. A builder's pool is
 * still closed, so that its queue drains, unless it keeps timers after shutdown.
 */
public final class DestroyMethods implements MergedBeanDefinitionPostProcessor, PriorityOrdered {
  /** The pools between instantiation and initialization whose destroy method is left to Spring. */
  private final Map<String, RootBeanDefinition> inferred = new ConcurrentHashMap<>();

  @Override
  public void postProcessMergedBeanDefinition(
      RootBeanDefinition definition, Class<?> type, String name) {
    String[] named = definition.getDestroyMethodNames();
    if (ManagedPool.class.isAssignableFrom(type)
        && (named == null || AbstractBeanDefinition.INFER_METHOD.equals(named[0]))
        && inheritsClose(type)) {
      inferred.put(name, definition);
    }
  }

  private static boolean inheritsClose(Class<?> type) {
    Method close = ClassUtils.getMethod(ClassUtils.getUserClass(type), "close", new Class<?>[0]);
    return close.getDeclaringClass() == MillraceExecutor.class
        || close.getDeclaringClass() == MillraceScheduler.class;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    RootBeanDefinition definition = bean instanceof ManagedPool ? inferred.remove(name) : null;
    if (definition != null && (isFromConstructor((ManagedPool) bean) || keepsTimers(bean))) {
      definition.setDestroyMethodName("shutdown");
    }
    return bean;
  }

  /** A JDK-style constructor takes no name, so its pool has a generated one. */
  private static boolean isFromConstructor(ManagedPool pool) {
    return pool.name().matches("millrace-\\d+");
  }

  private static boolean keepsTimers(Object pool) {
    return pool instanceof MillraceScheduler scheduler
        && (scheduler.getExecuteExistingDelayedTasksAfterShutdownPolicy()
            || scheduler.getContinueExistingPeriodicTasksAfterShutdownPolicy());
  }

  /** Early, so that it also sees the pools that other post-processors depend on. */
  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }
}
