package dev.millrace.spring;

import dev.millrace.spring.internal.context.ContextPools;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.web.servlet.handler.MappedInterceptor;

/** The beans of {@code millrace.tomcat.isolate-routes}. {@link TomcatPool} adds the valve. */
@Configuration(proxyBeanMethods = false)
@Conditional(RouteConfiguration.Enabled.class)
final class RouteConfiguration {
  @Bean
  RouteCheck millraceRouteCheck(ContextPools pools, ApplicationContext context) {
    return new RouteCheck(pools, context);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MappedInterceptor.class)
  @Conditional(Enabled.class)
  static class OnMvc {
    /**
     * Every handler mapping finds such a bean, whoever configures MVC, and calls it before the
     * interceptors of a {@code WebMvcConfigurer}, which may open a database session.
     */
    @Bean(autowireCandidate = false)
    MappedInterceptor millraceRouteInterceptor() {
      return new MappedInterceptor(null, new RouteInterceptor());
    }
  }

  /** Takes what the starter's options take for true, which is more than "true". */
  static final class Enabled implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      try {
        return Binder.get(context.getEnvironment())
            .bind("millrace.tomcat.isolate-routes", Boolean.class)
            .orElse(false);
      } catch (BindException reportedWithTheOtherOptions) {
        return false;
      }
    }
  }
}
