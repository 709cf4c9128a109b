package dev.millrace.spring.internal.naming;

import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.type.MethodMetadata;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfiguration;

/** Has {@code @Async} and {@code @Scheduled} methods tell their pools their names and failures. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
public final class TaskNamingConfiguration {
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
    return factory -> {
      // Not looked up by its name, which differs between Spring 6 and 7.
      for (String name : factory.getBeanDefinitionNames()) {
        BeanDefinition springs = factory.getBeanDefinition(name);
        if (isSpringsProcessor(springs)
            && !factory.containsSingleton(name)
            && factory instanceof BeanDefinitionRegistry registry) {
          RootBeanDefinition ours = new RootBeanDefinition(ScheduledMethods.class);
          ours.setRole(springs.getRole());
          ours.setDependsOn(springs.getDependsOn());
          registry.removeBeanDefinition(name);
          registry.registerBeanDefinition(name, ours);
        }
      }
    };
  }

  private static boolean isSpringsProcessor(BeanDefinition definition) {
    MethodMetadata method =
        definition instanceof AnnotatedBeanDefinition annotated
            ? annotated.getFactoryMethodMetadata()
            : null;
    return method != null
        && method.getDeclaringClassName().equals(SchedulingConfiguration.class.getName())
        && method.getReturnTypeName().equals(ScheduledAnnotationBeanPostProcessor.class.getName());
  }
}
