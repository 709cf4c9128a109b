package dev.millrace.spring;

import dev.millrace.MillraceExecutor;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.tomcat.MillraceTomcatExecutor;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import javax.management.ObjectName;
import org.apache.catalina.Lifecycle;
import org.apache.catalina.LifecycleEvent;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.coyote.AbstractProtocol;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.web.server.WebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Runs the connector that Boot makes on a Millrace pool, sized as its own pool would have been.
 *
 * <p>It is the last customizer, so by then the connector has all of {@code server.tomcat.threads},
 * and any executor that the application or Boot's virtual threads gave it. A management port is
 * left alone: its context does not see this one's factory customizers.
 */
final class TomcatConfiguration {
  /** How long interrupted requests may take to end, as on the connector's own pool. */
  private static final int CLEAN_UP_SECONDS = 5;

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
          factory.addConnectorCustomizers(new TomcatConfiguration(pools, beans)::install);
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
          factory.addConnectorCustomizers(new TomcatConfiguration(pools, beans)::install);
    }
  }

  private void install(Connector connector) {
    if (pools.options().tomcat().enabled()
        && isBootServer()
        && connector.getProtocolHandler() instanceof AbstractProtocol<?> protocol
        && protocol.getExecutor() == null) {
      MillraceTomcatExecutor executor = new MillraceTomcatExecutor();
      executor.setName(ContextPools.TOMCAT);
      executor.setNamePrefix(ObjectName.unquote(protocol.getName()) + "-exec-");
      executor.setThreadPriority(protocol.getThreadPriority());
      executor.setMaxThreads(protocol.getMaxThreads());
      executor.setMinSpareThreads(protocol.getMinSpareThreads());
      executor.setMaxQueueSize(protocol.getMaxQueueSize());
      // Boot adds the connector's executor to the service, which starts it.
      protocol.setExecutor(executor);
      connector.addLifecycleListener(event -> onConnectorEvent(event, executor));
      pools.enter();
    }
  }

  private boolean isBootServer() {
    return Arrays.stream(beans.getBeanNamesForType(WebServerFactory.class, true, false))
        .allMatch(name -> BeanDefinitions.isDefinedByBoot(beans, name));
  }

  /**
   * Stops and restarts the pool with the connector, as the connector's own would be. The service
   * would stop it only after the beans that requests use have been destroyed.
   */
  private void onConnectorEvent(LifecycleEvent event, MillraceTomcatExecutor executor) {
    if (event.getType().equals(Lifecycle.AFTER_STOP_EVENT) && !executor.isShutdown()) {
      // Only the pool: Tomcat would complain when the service stops the executor a second time.
      stop(executor.pool());
    } else if (event.getType().equals(Lifecycle.BEFORE_START_EVENT)
        && executor.pool().isShutdown()) {
      pools.enter();
      try {
        executor.stop();
        executor.start();
      } catch (LifecycleException failure) {
        throw new IllegalStateException(failure);
      }
    }
  }

  private static void stop(MillraceExecutor pool) {
    pool.shutdownNow();
    try {
      pool.awaitTermination(CLEAN_UP_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException ownInterrupt) {
      // A request is closing the application, and has just interrupted itself. Restoring the flag
      // would end every later wait of the shutdown.
    }
  }
}
