package dev.millrace.spring;

import dev.millrace.ManagedPool;
import dev.millrace.spring.internal.adoption.ExecutorBeans;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.context.DestroyMethods;
import dev.millrace.spring.internal.executor.GracefulShutdown;
import dev.millrace.spring.internal.naming.TaskNamingConfiguration;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Puts {@code @Async}, {@code @Scheduled}, MVC async and embedded Tomcat on Millrace, and makes a
 * bean of each pool under {@code millrace.pools}.
 *
 * <p>Spring Boot finds it on the class path, and {@code millrace.enabled=false} turns it off. This
 * property makes a bean named {@code orders}:
 *
 * <pre>
 * millrace.pools.orders.max-threads=64
 * </pre>
 */
@AutoConfiguration
@Conditional(MillraceAutoConfiguration.Enabled.class)
@Import({
  TaskNamingConfiguration.class,
  TomcatConfiguration.OnBoot3.class,
  TomcatConfiguration.OnBoot4.class,
  RouteConfiguration.class,
  ManagementConfiguration.class
})
public final class MillraceAutoConfiguration {
  MillraceAutoConfiguration() {}

  @Bean
  static ContextPools millraceContextPools(ConfigurableApplicationContext context) {
    return new ContextPools(context);
  }

  @Bean
  static BeanFactoryPostProcessor millraceBeanDefinitions(ContextPools pools) {
    return factory -> new BeanDefinitions(factory, pools).register();
  }

  @Bean
  static ExecutorBeans millraceExecutorBeans(
      ConfigurableApplicationContext context, ContextPools pools) {
    ConfigurableListableBeanFactory factory = context.getBeanFactory();
    return new ExecutorBeans(
        factory,
        pools,
        name -> BeanDefinitions.isDefinedByStarter(factory, name),
        name -> BeanDefinitions.isDefinedByBoot(factory, name));
  }

  /** The settings are checked once every pool is known. */
  @Bean
  SmartInitializingSingleton millraceStartup(
      ConfigurableApplicationContext context, ContextPools pools, ExecutorBeans executors) {
    return () -> {
      executors.watchAll();
      pools.started();
      executors.logReport(
          pools.owned().stream().map(ManagedPool::name).toList(),
          BeanDefinitions.hasWebServer(context.getBeanFactory()));
    };
  }

  @Bean
  static DestroyMethods millraceDestroyMethods() {
    return new DestroyMethods();
  }

  @Bean
  GracefulShutdown millraceDrain(ConfigurableApplicationContext context, ContextPools pools) {
    return new GracefulShutdown(context, pools);
  }

  /** Unlike {@code @ConditionalOnProperty}, this fails on a value that is not a boolean. */
  static final class Enabled implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return Binder.get(context.getEnvironment())
          .bind("millrace.enabled", Boolean.class)
          .orElse(true);
    }
  }
}
