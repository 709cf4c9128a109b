package dev.millrace.spring;

import static dev.millrace.spring.ContextPools.EXECUTOR;
import static dev.millrace.spring.ContextPools.MVC_EXECUTOR;
import static dev.millrace.spring.ContextPools.SCHEDULER;

import dev.millrace.settings.SettingsException;
import java.util.concurrent.Executor;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.core.task.TaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.ClassUtils;

/**
 * Defines the starter's beans, once Boot has defined its own.
 *
 * <p>So no condition of Boot's sees them, and Boot alone decides whether an application gets a pool
 * for its tasks, virtual threads, or nothing because it has its own. Where Boot chose a pool, a
 * subclass on Millrace takes its place.
 */
final class BeanDefinitions {
  private static final String MVC_CONFIGURER =
      "org.springframework.web.servlet.config.annotation.WebMvcConfigurer";
  private static final String MONITOR = "dev.millrace.monitor.Monitor";
  private static final String CONSOLE = "dev.millrace.monitor.Console";

  private final ConfigurableListableBeanFactory factory;
  private final BeanDefinitionRegistry registry;
  private final ContextPools pools;
  private final MillraceProperties options;

  BeanDefinitions(ConfigurableListableBeanFactory factory, ContextPools pools) {
    this.factory = factory;
    this.registry = (BeanDefinitionRegistry) factory;
    this.pools = pools;
    this.options = pools.options;
  }

  void register() {
    if (isBootsPool(EXECUTOR, ThreadPoolTaskExecutor.class)) {
      if (options.async().enabled()) {
        replace(EXECUTOR, madeBy(PoolFactories.class, "executor"));
      }
      if (options.async().enabled() != options.mvc().enabled() && hasBean(MVC_CONFIGURER)) {
        registerMvcExecutor();
      }
    }
    if (options.scheduling().enabled() && isBootsPool(SCHEDULER, ThreadPoolTaskScheduler.class)) {
      replace(SCHEDULER, madeBy(PoolFactories.class, "scheduler"));
    }
    registerNamedPools();
    registerMonitoring();
  }

  /** Returns whether one of Boot's auto-configurations defined the bean. */
  static boolean isBoots(ConfigurableListableBeanFactory factory, String name) {
    // An imported configuration's bean is named after its class.
    String maker =
        factory.containsBeanDefinition(name)
            ? factory.getBeanDefinition(name).getFactoryBeanName()
            : null;
    return maker != null && maker.startsWith("org.springframework.boot.");
  }

  private boolean isBootsPool(String name, Class<?> type) {
    return isBoots(factory, name)
        && !factory.containsSingleton(name)
        && type == factory.getType(name, false);
  }

  private void replace(String name, RootBeanDefinition ours) {
    // Another post-processor may have set these.
    ours.setDependsOn(factory.getBeanDefinition(name).getDependsOn());
    ours.setPrimary(factory.getBeanDefinition(name).isPrimary());
    registry.removeBeanDefinition(name);
    registry.registerBeanDefinition(name, ours);
  }

  /** Boot gives both one executor. If only one of them is to run on Millrace, that takes two. */
  private void registerMvcExecutor() {
    if (!factory.containsBean(MVC_EXECUTOR)) {
      registerByNameOnly(MVC_EXECUTOR, madeBy(PoolFactories.class, "mvcExecutor"));
      registry.registerBeanDefinition("millraceMvcAsync", madeBy(MvcAsync.class, "create"));
    }
  }

  private void registerNamedPools() {
    boolean hadTaskExecutor = hasBean(TaskExecutor.class);
    for (String name : pools.names()) {
      String spareName = "millrace.pools." + name;
      if (!ContextPools.OWN_NAMES.contains(name) && !isExecutor(name) && !isExecutor(spareName)) {
        RootBeanDefinition pool = madeBy(PoolFactories.class, "namedPool");
        pool.getConstructorArgumentValues().addIndexedArgumentValue(0, name);
        // Spring would pick close(), which waits for as long as a task takes.
        pool.setDestroyMethodName("shutdownNow");
        // A service called Orders may well want a pool called orders.
        pool.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
        registerByNameOnly(factory.containsBean(name) ? spareName : name, pool);
      }
    }
    if (!hadTaskExecutor && hasBean(TaskExecutor.class)) {
      // Spring runs a bare @Async on the only TaskExecutor that it finds, default candidate or
      // not. A second one, which nothing uses, makes it look further, as it did before.
      registerByNameOnly(
          "millraceNoDefaultExecutor", new RootBeanDefinition(SyncTaskExecutor.class));
    }
  }

  private boolean isExecutor(String name) {
    Class<?> type = factory.containsBean(name) ? factory.getType(name, false) : null;
    return type != null && Executor.class.isAssignableFrom(type);
  }

  private void registerMonitoring() {
    boolean console = options.console().enabled();
    if (!console && !options.monitor().enabled()) {
      return;
    }
    if (!ClassUtils.isPresent(MONITOR, BeanDefinitions.class.getClassLoader())) {
      throw new SettingsException(
          "millrace.%s.enabled is true, but dev.millrace:millrace-monitor is not on the class path."
              .formatted(console ? "console" : "monitor"));
    }
    if (!hasBean(MONITOR)) {
      registry.registerBeanDefinition("millraceMonitor", madeBy(Monitoring.class, "monitor"));
    }
    if (console && !hasBean(CONSOLE)) {
      registry.registerBeanDefinition("millraceConsole", madeBy(Monitoring.class, "console"));
    }
  }

  private boolean hasBean(String optionalType) {
    ClassLoader loader = BeanDefinitions.class.getClassLoader();
    return ClassUtils.isPresent(optionalType, loader)
        && hasBean(ClassUtils.resolveClassName(optionalType, loader));
  }

  private boolean hasBean(Class<?> type) {
    return BeanFactoryUtils.beanNamesForTypeIncludingAncestors(factory, type, true, false).length
        > 0;
  }

  /** Registers a bean that injection by type alone passes over. */
  private void registerByNameOnly(String name, RootBeanDefinition definition) {
    definition.setDefaultCandidate(false);
    registry.registerBeanDefinition(name, definition);
  }

  /** Returns a definition that calls a static method, and injects its parameters. */
  private static RootBeanDefinition madeBy(Class<?> type, String method) {
    RootBeanDefinition definition = new RootBeanDefinition(type);
    definition.setFactoryMethodName(method);
    definition.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
    return definition;
  }
}
