package dev.millrace.spring;

import static org.springframework.scheduling.config.TaskManagementConfigUtils.SCHEDULED_ANNOTATION_PROCESSOR_BEAN_NAME;

import dev.millrace.spring.internal.naming.AsyncMethods;
import dev.millrace.spring.internal.naming.ScheduledMethods;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.scheduling.annotation.SchedulingConfiguration;

/** Has {@code @Async} and {@code @Scheduled} methods tell their pools their names and failures. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
final class TaskNamingConfiguration {
  TaskNamingConfiguration() {}

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static AsyncMethods millraceAsyncMethods() {
    return new AsyncMethods();
  }

  /** Replaces the processor of {@code @EnableScheduling}, but never one of the application's. */
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static BeanFactoryPostProcessor millraceScheduledMethods() {
    String name = SCHEDULED_ANNOTATION_PROCESSOR_BEAN_NAME;
    return factory -> {
      if (factory instanceof BeanDefinitionRegistry registry
          && registry.containsBeanDefinition(name)
          && !factory.containsSingleton(name)
          && SchedulingConfiguration.class
              .getName()
              .equals(registry.getBeanDefinition(name).getFactoryBeanName())) {
        RootBeanDefinition ours = new RootBeanDefinition(ScheduledMethods.class);
        ours.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
        ours.setDependsOn(registry.getBeanDefinition(name).getDependsOn());
        registry.removeBeanDefinition(name);
        registry.registerBeanDefinition(name, ours);
      }
    };
  }
}
