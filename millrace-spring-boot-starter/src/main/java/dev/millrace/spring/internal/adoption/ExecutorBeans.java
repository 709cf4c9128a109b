package dev.millrace.spring.internal.adoption;

import dev.millrace.spring.internal.context.ContextPools;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.AbstractAsyncConfiguration;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/** Finds the executors among a context's beans, and hands them to {@link OwnPools}. */
public final class ExecutorBeans
    implements SmartInstantiationAwareBeanPostProcessor,
        DestructionAwareBeanPostProcessor,
        PriorityOrdered {
  private final ConfigurableListableBeanFactory factory;
  private final Predicate<String> isStarters;
  private final Predicate<String> isBoots;
  private final StartupReport report = new StartupReport();
  private final OwnPools own;
  private final ConfiguredExecutor configured;

  /** By bean name. */
  private final Map<String, Adoption> adoptions = new ConcurrentHashMap<>();

  /** The names of the executors that were injected before they were initialized. */
  private final Set<String> circular = ConcurrentHashMap.newKeySet();

  /**
   * The executors that wait for the end of start-up; null from then on. Until then, Spring may
   * initialize one again under another name, which replaces its pool. The monitor guards it.
   */
  private @Nullable Map<String, Object> waiting = new LinkedHashMap<>();

  /**
   * Creates the post-processor.
   *
   * @param isStarters tells by a bean's name whether the starter has defined it
   * @param isBoots tells the same of Boot
   */
  public ExecutorBeans(
      ConfigurableListableBeanFactory factory,
      ContextPools pools,
      Predicate<String> isStarters,
      Predicate<String> isBoots) {
    this.factory = factory;
    this.isStarters = isStarters;
    this.isBoots = isBoots;
    own = new OwnPools(pools, report);
    configured = new ConfiguredExecutor(own, report);
  }

  /** The last also covers Spring's factory beans, whose pool exists before it is asked for. */
  private static boolean isExecutor(Object bean) {
    return bean instanceof Executor
        || bean instanceof TaskScheduler
        || bean instanceof ExecutorConfigurationSupport;
  }

  @Override
  public Object getEarlyBeanReference(Object bean, String name) {
    if (isExecutor(bean)) {
      circular.add(name);
    }
    return bean;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof AbstractAsyncConfiguration async) {
      configured.intercept(async);
    }
    if (!isExecutor(bean)) {
      return bean;
    }
    for (Adoption earlier : adoptions.values()) {
      if (earlier.original() == bean) {
        return earlier.copy(); // One object is a bean under two names.
      }
    }
    if (!isApplications(name) || obstacle(name) != null) {
      return bean;
    }
    Adoption adoption = own.adopt(poolName(name), bean);
    if (adoption == null) {
      return bean;
    }
    adoptions.put(name, adoption);
    return adoption.copy();
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (isExecutor(bean)) {
      Adoption adoption = adoptions.get(name);
      if (adoption != null) {
        adoption.redirect();
      } else if (!defer(name, bean)) {
        review(name, bean);
      }
    }
    return bean;
  }

  private synchronized boolean defer(String name, Object executor) {
    if (waiting != null) {
      waiting.putIfAbsent(name, executor);
    }
    return waiting != null;
  }

  private synchronized Map<String, Object> endWaiting() {
    Map<String, Object> executors = waiting == null ? new LinkedHashMap<>() : waiting;
    waiting = null;
    return executors;
  }

  /** Watches the executors that have been made and not adopted. Later ones are watched at once. */
  public void watchAll() {
    for (String name : factory.getBeanNamesForType(AsyncConfigurer.class, false, false)) {
      if (!isBoots.test(name)) {
        configured.create();
      }
    }
    Map<String, Object> executors = endWaiting();
    // Ready-made singletons pass no post-processor, nor do the beans that an early one needs.
    for (String name : factory.getSingletonNames()) {
      Object bean = factory.getSingleton(name);
      if (bean != null && isExecutor(bean) && !adoptions.containsKey(name)) {
        executors.putIfAbsent(name, bean);
      }
    }
    // Wrappers last, so that a pool which is a bean itself gets that bean's name.
    executors.entrySet().stream()
        .sorted(Comparator.comparing(bean -> !PoolFinder.hasOwnPool(bean.getValue())))
        .forEach(bean -> review(bean.getKey(), bean.getValue()));
    configured.review(executors.values());
  }

  private void review(String name, Object executor) {
    if (isBoots.test(name)) {
      report.leftAlone(
          name,
          executor instanceof ExecutorConfigurationSupport
              ? "the starter is switched off for it"
              : "it is Boot's, and does not show its pool");
    } else if (isApplications(name) && !isPrototype(name)) {
      own.watch(poolName(name), executor, obstacle(name));
    }
  }

  /** Logs what became of each pool. */
  public void logReport(List<String> onMillrace, boolean hasWebServer) {
    for (Class<?> type : List.of(Executor.class, TaskScheduler.class)) {
      for (String name : factory.getBeanNamesForType(type, true, false)) {
        if (isApplications(name) && isPrototype(name)) {
          report.leftAlone(name, "it is a prototype");
        } else if (isApplications(name)
            && (!factory.containsSingleton(name) || factory.isFactoryBean(name))) {
          report.pending(poolName(name));
        }
      }
    }
    if (hasWebServer && !onMillrace.contains(ContextPools.TOMCAT)) {
      report.leftAlone(
          "the web server", "only the pool that Boot gives Tomcat is replaced, if that is on");
    }
    report.log(onMillrace);
  }

  /** An inner bean has no name of its own, and a scoped proxy no pool. */
  private boolean isApplications(String name) {
    return factory.containsLocalBean(name)
        && !factory.containsBeanDefinition(ScopedProxyUtils.getTargetBeanName(name))
        && !isStarters.test(name)
        && !isBoots.test(name);
  }

  private boolean isPrototype(String name) {
    return factory.containsBeanDefinition(name)
        && factory.getMergedBeanDefinition(name).isPrototype();
  }

  /** Returns why the way in which a bean is defined rules out a copy, or null. */
  private @Nullable String obstacle(String name) {
    if (!factory.containsBeanDefinition(name) || factory.isFactoryBean(name)) {
      return "Spring did not initialize it";
    }
    if (!factory.getMergedBeanDefinition(name).isSingleton()) {
      return "it is not a singleton";
    }
    return circular.contains(name) ? "it is in a circular reference" : null;
  }

  /** Returns the bean's name, or the alias that the settings use. */
  private String poolName(String bean) {
    String name =
        ScopedProxyUtils.isScopedTarget(bean) ? ScopedProxyUtils.getOriginalBeanName(bean) : bean;
    List<String> names = new ArrayList<>(List.of(name));
    names.addAll(List.of(factory.getAliases(name)));
    return names.stream().filter(own::isNamed).findFirst().orElse(name);
  }

  @Override
  public boolean requiresDestruction(Object bean) {
    return bean instanceof ExecutorConfigurationSupport;
  }

  /** Spring destroys the object that it created, and not the one that took its place. */
  @Override
  public void postProcessBeforeDestruction(Object bean, String name) {
    Adoption adoption = adoptions.remove(name);
    if (adoption != null) {
      adoption.destroy();
    }
  }

  /** First, so that the other post-processors see only the copy. */
  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }
}
