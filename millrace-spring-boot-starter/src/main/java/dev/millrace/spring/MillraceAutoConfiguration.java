package dev.millrace.spring;

import dev.millrace.micrometer.MillraceMetrics;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.context.DestroyMethods;
import dev.millrace.spring.internal.executor.GracefulShutdown;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Puts {@code @Async}, {@code @Scheduled}, MVC async and embedded Tomcat on Millrace, and makes a
 * bean of each pool under {@code millrace.pools}.
 */
@AutoConfiguration
@Conditional(MillraceAutoConfiguration.Enabled.class)
@Import({TomcatConfiguration.OnBoot3.class, TomcatConfiguration.OnBoot4.class})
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
  static DestroyMethods millraceDestroyMethods() {
    return new DestroyMethods();
  }

  @Bean
  GracefulShutdown millraceDrain(ConfigurableApplicationContext context, ContextPools pools) {
    return new GracefulShutdown(context, pools);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static class Meters {
    @Bean
    MillraceMetrics millraceMetrics(ContextPools pools) {
      return new MillraceMetrics(pools::owns);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static class Actuator {
    @Bean
    @ConditionalOnAvailableEndpoint
    MillraceEndpoint millraceEndpoint(ContextPools pools) {
      return new MillraceEndpoint(pools);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(EnvironmentChangeEvent.class)
  static class Refresh {
    @Bean
    ApplicationListener<EnvironmentChangeEvent> millraceRefresh(ContextPools pools) {
      return event -> pools.refresh();
    }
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
