package dev.millrace.spring;

import dev.millrace.spring.internal.context.ContextPools;
import java.util.Arrays;
import org.apache.catalina.connector.Connector;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.web.server.WebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Gives the connector that Boot makes a {@link TomcatPool}. A management port is left alone: its
 * context does not see this one's factory customizers.
 */
final class TomcatConfiguration {
  private final ContextPools pools;
  private final ConfigurableListableBeanFactory beans;

  private TomcatConfiguration(ContextPools pools, ConfigurableListableBeanFactory beans) {
    this.pools = pools;
    this.beans = beans;
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({
    Connector.class,
    org.springframework.boot.web.embedded.tomcat.ConfigurableTomcatWebServerFactory.class
  })
  static class OnBoot3 {
    @Bean
    WebServerFactoryCustomizer<
            org.springframework.boot.web.embedded.tomcat.ConfigurableTomcatWebServerFactory>
        millraceTomcat(ContextPools pools, ConfigurableListableBeanFactory beans) {
      return factory ->
          factory.addConnectorCustomizers(new TomcatConfiguration(pools, beans)::customize);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({
    Connector.class,
    org.springframework.boot.tomcat.ConfigurableTomcatWebServerFactory.class
  })
  static class OnBoot4 {
    @Bean
    WebServerFactoryCustomizer<org.springframework.boot.tomcat.ConfigurableTomcatWebServerFactory>
        millraceTomcat(ContextPools pools, ConfigurableListableBeanFactory beans) {
      return factory ->
          factory.addConnectorCustomizers(new TomcatConfiguration(pools, beans)::customize);
    }
  }

  private void customize(Connector connector) {
    if (pools.options().tomcat().enabled() && isBootServer()) {
      RouteCheck routes = beans.getBeanProvider(RouteCheck.class).getIfAvailable();
      connector.addLifecycleListener(new TomcatPool(connector, pools, routes));
    }
  }

  private boolean isBootServer() {
    return Arrays.stream(beans.getBeanNamesForType(WebServerFactory.class, true, false))
        .allMatch(name -> BeanDefinitions.isDefinedByBoot(beans, name));
  }
}
