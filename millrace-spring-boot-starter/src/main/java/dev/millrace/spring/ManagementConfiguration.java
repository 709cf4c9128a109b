package dev.millrace.spring;

import dev.millrace.micrometer.MillraceMetrics;
import dev.millrace.monitor.Monitor;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.report.AlarmReport;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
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
    MillraceEndpoint millraceEndpoint(
        ContextPools pools, ObjectProvider<MillraceEndpoint.Alarms> alarms) {
      return new MillraceEndpoint(pools, alarms.getIfAvailable(() -> Optional::empty));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({ConditionalOnAvailableEndpoint.class, Monitor.class})
  static class ActuatorAlarms {
    /** The monitor's bean is defined after all conditions have been decided, if at all. */
    @Bean
    MillraceEndpoint.Alarms millraceAlarms(ObjectProvider<Monitor> monitors) {
      return () -> monitors.orderedStream().findFirst().map(ActuatorAlarms::activeIn);
    }

    private static List<AlarmReport> activeIn(Monitor monitor) {
      return monitor.activeAlarms().stream()
          .map(
              it ->
                  new AlarmReport(it.kind().key(), it.pool(), it.poolId(), it.time(), it.message()))
          .toList();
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
