package dev.millrace.dubbo;

import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.apache.dubbo.config.ApplicationConfig;
import org.apache.dubbo.config.ProtocolConfig;
import org.apache.dubbo.config.ReferenceConfig;
import org.apache.dubbo.config.RegistryConfig;
import org.apache.dubbo.config.ServiceConfig;
import org.apache.dubbo.rpc.RpcContext;
import org.apache.dubbo.rpc.model.ApplicationModel;
import org.apache.dubbo.rpc.model.FrameworkModel;

/** A provider and a consumer that share nothing but a loopback connection. */
final class Deployment implements AutoCloseable {
  final Semaphore held = new Semaphore(0);
  final CountDownLatch released = new CountDownLatch(1);
  final int port;

  private final ApplicationModel provider = application("provider");
  private final ApplicationModel consumer = application("consumer");
  private final ProtocolConfig protocol;
  private final long lastPoolBefore =
      PoolRegistry.pools().stream().mapToLong(pool -> pool.id()).max().orElse(-1);

  Deployment(ProtocolConfig protocol) throws IOException {
    this.protocol = protocol;
    port = Loopback.freePort();
    protocol.setHost(Loopback.HOST);
    protocol.setPort(port);
    protocol.setParameters(new HashMap<>(Map.of("dump.enable", "false")));
  }

  private static ApplicationModel application(String name) {
    ApplicationModel model = new FrameworkModel().newApplication();
    ApplicationConfig config = new ApplicationConfig(model, name);
    config.setQosEnable(false);
    config.setEnableFileCache(false);
    config.setRegisterMode("interface");
    model.getApplicationConfigManager().setApplication(config);
    model.getApplicationConfigManager().addRegistry(new RegistryConfig(model, "N/A"));
    return model;
  }

  /** Exports a service on the one port, and returns a remote reference to it. */
  Desk export(String group) {
    ServiceConfig<Desk> service = new ServiceConfig<>(provider.getDefaultModule());
    service.setInterface(Desk.class);
    service.setGroup(group);
    service.setRef(new Clerk());
    service.setProtocol(protocol);
    service.export();
    Loopback.assertListensAt(port);

    ReferenceConfig<Desk> reference = new ReferenceConfig<>(consumer.getDefaultModule());
    reference.setInterface(Desk.class);
    reference.setGroup(group);
    reference.setUrl("dubbo://" + Loopback.HOST + ":" + port);
    reference.setRetries(0);
    reference.setTimeout(30_000);
    return reference.get();
  }

  /** Returns the pool that serves the port, found as the monitor would find it. */
  MillraceExecutor pool() {
    return (MillraceExecutor)
        PoolRegistry.pools().stream()
            .filter(pool -> pool.id() > lastPoolBefore)
            .findFirst()
            .orElseThrow();
  }

  @Override
  public void close() {
    released.countDown();
    consumer.getFrameworkModel().destroy();
    provider.getFrameworkModel().destroy();
  }

  private final class Clerk implements Desk {
    @Override
    public String ask() {
      return Thread.currentThread().getName();
    }

    @Override
    public String hold() {
      held.release();
      try {
        released.await();
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
      return ask();
    }

    @Override
    public String attachment(String key) {
      return RpcContext.getServerAttachment().getAttachment(key);
    }
  }
}
