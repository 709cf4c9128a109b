package dev.millrace.spring;

import dev.millrace.micrometer.MillraceMetrics;
import dev.millrace.spring.internal.context.ContextPools;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Connects the pools to meters, the actuator and sources of settings, where those are present. */
@Configuration(proxyBeanMethods = false)
final class ManagementConfiguration {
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
      return event -> pools.source().refresh();
    }
  }
}
