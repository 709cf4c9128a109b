package dev.millrace.spring;

import dev.millrace.MillraceExecutor;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.tomcat.MillraceTomcatExecutor;
import java.util.concurrent.TimeUnit;
import javax.management.ObjectName;
import org.apache.catalina.Lifecycle;
import org.apache.catalina.LifecycleEvent;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.LifecycleListener;
import org.apache.catalina.connector.Connector;
import org.apache.coyote.AbstractProtocol;
import org.jspecify.annotations.Nullable;

/**
 * Runs one connector on a Millrace pool, set up as its own pool would have been.
 *
 * <p>It steps in when Tomcat initializes the connector. Every customizer has run by then, and has
 * seen the connector as it is in plain Boot. It steps out when the server is destroyed: Boot never
 * destroys the connector, whose MBeans would otherwise keep the application's class loader.
 */
final class TomcatPool implements LifecycleListener {
  private final Connector connector;
  private final ContextPools pools;
  private final MillraceTomcatExecutor executor = new MillraceTomcatExecutor();

  /** Null unless routes are to be isolated. */
  private final @Nullable RouteCheck routes;

  TomcatPool(Connector connector, ContextPools pools, @Nullable RouteCheck routes) {
    this.connector = connector;
    this.pools = pools;
    this.routes = routes;
  }

  /**
   * Stops and restarts the pool with the connector, as the connector's own would be. The service
   * would stop it only after the beans that requests use have been destroyed.
   */
  @Override
  public void lifecycleEvent(LifecycleEvent event) {
    switch (event.getType()) {
      case Lifecycle.BEFORE_INIT_EVENT -> install();
      case Lifecycle.BEFORE_START_EVENT -> restart();
      case Lifecycle.AFTER_STOP_EVENT -> stop();
      default -> {}
    }
  }

  private void install() {
    ConnectorThreads threads = ConnectorThreads.of(connector);
    if (!(connector.getProtocolHandler() instanceof AbstractProtocol<?> protocol)
        || protocol.getExecutor() != null
        || threads.virtual()) {
      connector.removeLifecycleListener(this);
      return;
    }
    executor.setName(ContextPools.TOMCAT);
    executor.setDomain(connector.getDomain());
    executor.setNamePrefix(ObjectName.unquote(protocol.getName()) + "-exec-");
    executor.setThreadPriority(protocol.getThreadPriority());
    executor.setDaemon(threads.daemon());
    executor.setMaxThreads(protocol.getMaxThreads());
    executor.setMinSpareThreads(protocol.getMinSpareThreads());
    executor.setMaxQueueSize(protocol.getMaxQueueSize());
    executor.setMaxIdleTime(threads.maxIdleMillis());
    executor.addLifecycleListener(this::onExecutorEvent);
    protocol.setExecutor(executor);
    connector.getService().addExecutor(executor);
    if (routes != null) {
      connector.getService().getContainer().getPipeline().addValve(new RouteValve(executor));
      routes.valveInstalledFor(executor::pool);
    }
  }

  private void onExecutorEvent(LifecycleEvent event) {
    if (event.getType().equals(Lifecycle.BEFORE_START_EVENT)) {
      pools.enter();
    } else if (event.getType().equals(Lifecycle.AFTER_DESTROY_EVENT)) {
      connector.removeLifecycleListener(this);
      connector.getProtocolHandler().setExecutor(null);
    }
  }

  private void restart() {
    if (executor.getState().isAvailable() && executor.isShutdown()) {
      try {
        executor.stop();
        executor.start();
      } catch (LifecycleException failure) {
        throw new IllegalStateException(failure);
      }
    }
  }

  /** Stops only the pool: Tomcat would complain when the service stops the executor again. */
  private void stop() {
    if (executor.isShutdown()) {
      return;
    }
    MillraceExecutor pool = executor.pool();
    pool.shutdownNow();
    try {
      long millis = ConnectorThreads.of(connector).terminationMillis();
      pool.awaitTermination(millis, TimeUnit.MILLISECONDS);
    } catch (InterruptedException ownInterrupt) {
      // A request is closing the application, and has just interrupted itself. Restoring the flag
      // would end every later wait of the shutdown.
    }
  }
}
