package dev.millrace.spring;

import static dev.millrace.spring.internal.context.ContextPools.EXECUTOR;
import static dev.millrace.spring.internal.context.ContextPools.MVC_EXECUTOR;
import static dev.millrace.spring.internal.context.ContextPools.SCHEDULER;

import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.executor.PoolFactories;
import dev.millrace.spring.internal.properties.MillraceProperties;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.core.task.TaskExecutor;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.ClassUtils;

/**
 * Defines the starter's beans, once Boot has defined its own.
 *
 * <p>Boot's conditions therefore do not see them, and Boot alone decides whether an application
 * gets a pool for its tasks, virtual threads, or nothing because it has its own. Where Boot chose a
 * pool, a subclass on Millrace takes its place.
 */
final class BeanDefinitions {
  private static final String MVC_CONFIGURER =
      "org.springframework.web.servlet.config.annotation.WebMvcConfigurer";
  private static final String WEB_SERVER_FACTORY =
      "org.springframework.boot.web.server.WebServerFactory";
  private static final String NO_DEFAULT_EXECUTOR = "millraceNoDefaultExecutor";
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
    this.options = pools.options();
  }

  void register() {
    if (isBootPool(EXECUTOR, ThreadPoolTaskExecutor.class)) {
      replaceExecutor("executor", "mvcExecutor");
    } else if (isBootPool(EXECUTOR, SimpleAsyncTaskExecutor.class)) {
      replaceExecutor("virtualExecutor", "virtualMvcExecutor");
    }
    if (options.scheduling().enabled() && isBootPool(SCHEDULER, ThreadPoolTaskScheduler.class)) {
      replace(SCHEDULER, factoryMethod(PoolFactories.class, "scheduler"));
    }
    registerNamedPools();
    registerMonitoring();
  }

  /** Returns whether one of Boot's auto-configurations defined the bean. */
  static boolean isDefinedByBoot(ConfigurableListableBeanFactory factory, String name) {
    // An imported configuration's bean is named after its class.
    String configuration =
        factory.containsBeanDefinition(name)
            ? factory.getBeanDefinition(name).getFactoryBeanName()
            : null;
    return configuration != null && configuration.startsWith("org.springframework.boot.");
  }

  /** Returns whether the bean is one of the executors that this class has defined. */
  static boolean isDefinedByStarter(ConfigurableListableBeanFactory factory, String name) {
    return name.equals(NO_DEFAULT_EXECUTOR)
        || (factory.containsBeanDefinition(name)
            && PoolFactories.class
                .getName()
                .equals(factory.getBeanDefinition(name).getBeanClassName()));
  }

  static boolean hasWebServer(ConfigurableListableBeanFactory factory) {
    return hasBean(factory, WEB_SERVER_FACTORY);
  }

  private boolean isBootPool(String name, Class<?> type) {
    return isDefinedByBoot(factory, name)
        && !factory.containsSingleton(name)
        && type == factory.getType(name, false);
  }

  private void replace(String name, RootBeanDefinition replacement) {
    // Another post-processor may have set these.
    replacement.setDependsOn(factory.getBeanDefinition(name).getDependsOn());
    replacement.setPrimary(factory.getBeanDefinition(name).isPrimary());
    registry.removeBeanDefinition(name);
    registry.registerBeanDefinition(name, replacement);
  }

  /**
   * Boot shares one executor between async methods and MVC. A second is needed if only one of them
   * runs on Millrace.
   */
  private void replaceExecutor(String method, String mvcMethod) {
    if (options.async().enabled()) {
      replace(EXECUTOR, factoryMethod(PoolFactories.class, method));
    }
    if (options.async().enabled() != options.mvc().enabled()
        && hasBean(factory, MVC_CONFIGURER)
        && !factory.containsBean(MVC_EXECUTOR)) {
      registerByNameOnly(MVC_EXECUTOR, factoryMethod(PoolFactories.class, mvcMethod));
      registry.registerBeanDefinition(
          "millraceMvcAsync", new RootBeanDefinition(MvcAsyncConfigurer.class));
    }
  }

  private void registerNamedPools() {
    boolean hadTaskExecutor = hasBean(factory, TaskExecutor.class);
    for (String name : pools.names()) {
      String fallbackName = fallbackName(name);
      if (!ContextPools.BOOT_POOL_NAMES.contains(name)
          && !isExecutor(name)
          && !isExecutor(fallbackName)) {
        RootBeanDefinition pool = factoryMethod(PoolFactories.class, "namedPool");
        pool.getConstructorArgumentValues().addIndexedArgumentValue(0, name);
        pool.setTargetType(PoolFactories.NAMED_POOL_TYPE);
        // No close(): the starter's pool is a DisposableBean, and the application's is not ours.
        pool.setDestroyMethodName("");
        // Another bean, such as a service called Orders, may have the pool's name. The qualifier
        // still finds the pool.
        pool.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
        registerByNameOnly(factory.containsBean(name) ? fallbackName : name, pool);
      }
    }
    pools.settings().poolNames().forEach(this::registerLanes);
    if (!hadTaskExecutor && hasBean(factory, TaskExecutor.class)) {
      // Spring runs a bare @Async on the only TaskExecutor that it finds, default candidate or
      // not. A second one, which nothing uses, makes it fall back to its default, as without the
      // starter.
      registerByNameOnly(NO_DEFAULT_EXECUTOR, new RootBeanDefinition(SyncTaskExecutor.class));
    }
  }

  private static String fallbackName(String pool) {
    return "millrace.pools." + pool;
  }

  /** A lane's name has no dot, so no two lanes get the same bean name. */
  private void registerLanes(String pool) {
    for (String lane : pools.settings().own(pool).lanes()) {
      String name = "millrace.lanes." + pool + "." + lane;
      if (!factory.containsBean(name)) {
        RootBeanDefinition definition = factoryMethod(PoolFactories.class, "lane");
        definition.getConstructorArgumentValues().addIndexedArgumentValue(0, pool);
        definition.getConstructorArgumentValues().addIndexedArgumentValue(1, lane);
        // So a lazy pool is built in time, and is destroyed after the beans that use its lane.
        definition.setDependsOn(
            Stream.of(pool, fallbackName(pool)).filter(this::isExecutor).toArray(String[]::new));
        registerByNameOnly(name, definition);
      }
    }
  }

  private boolean isExecutor(String name) {
    Class<?> type = factory.containsBean(name) ? factory.getType(name, false) : null;
    return type != null
        && (Executor.class.isAssignableFrom(type) || TaskScheduler.class.isAssignableFrom(type));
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
    if (!hasBean(factory, MONITOR)) {
      registry.registerBeanDefinition(
          "millraceMonitor", factoryMethod(MonitorFactories.class, "monitor"));
    }
    if (console && !hasBean(factory, CONSOLE)) {
      registry.registerBeanDefinition(
          "millraceConsole", factoryMethod(MonitorFactories.class, "console"));
    }
  }

  private static boolean hasBean(ConfigurableListableBeanFactory factory, String optionalType) {
    ClassLoader loader = BeanDefinitions.class.getClassLoader();
    return ClassUtils.isPresent(optionalType, loader)
        && hasBean(factory, ClassUtils.resolveClassName(optionalType, loader));
  }

  private static boolean hasBean(ConfigurableListableBeanFactory factory, Class<?> type) {
    return BeanFactoryUtils.beanNamesForTypeIncludingAncestors(factory, type, true, false).length
        > 0;
  }

  /** Registers a bean that injection by type alone ignores. */
  private void registerByNameOnly(String name, RootBeanDefinition definition) {
    definition.setDefaultCandidate(false);
    registry.registerBeanDefinition(name, definition);
  }

  /** Returns a definition that calls a static method, and injects its parameters. */
  private static RootBeanDefinition factoryMethod(Class<?> type, String method) {
    RootBeanDefinition definition = new RootBeanDefinition(type);
    definition.setFactoryMethodName(method);
    definition.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
    return definition;
  }
}
