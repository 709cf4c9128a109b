package dev.millrace.monitoring;

import static dev.millrace.testing.Await.collected;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stats.PoolMXBean;
import dev.millrace.testing.Application;
import dev.millrace.testing.ForkedJvm;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ThreadPoolExecutor;
import javax.management.JMException;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application that bundles Millrace can be unloaded once its pools have no threads. */
class UndeployTest {
  @ParameterizedTest
  @ValueSource(strings = {"server first", "server later", "recording"})
  void classLoaderIsCollectedAndItsBeansGo(String situation) throws Exception {
    assertThat(ForkedJvm.run(Container.class, List.of(), situation).outputOfSuccess())
        .contains("unloaded");
  }

  @Test
  void clientsSeeTheSameBeanAsFromTheClassPath() throws Exception {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    try (Application application = new Application();
        MillraceExecutor plain = Pools.fixed("from-class-path", 1)) {
      application.run(Open.class);
      ObjectName bundled = beans("name=\"bundled\",").iterator().next();
      PoolMXBean bean = JMX.newMXBeanProxy(server, bundled, PoolMXBean.class);

      assertThat(server.getMBeanInfo(bundled))
          .isEqualTo(
              server.getMBeanInfo(beans("name=\"" + plain.name() + "\",").iterator().next()));
      assertThat(bean.getStats().maxThreads()).isEqualTo(3);
      assertThat(bean.getSettings()).containsEntry("when-full", "block");
      assertThat(bean.dumpRunningTasks()).isEmpty();
      assertThatThrownBy(() -> bean.retune("max-treads=7"))
          .isExactlyInstanceOf(IllegalArgumentException.class);

      application.run(Close.class);
      assertThat(server.isRegistered(bundled)).isFalse();
    }
  }

  private static Set<ObjectName> beans(String keys) {
    try {
      return ManagementFactory.getPlatformMBeanServer()
          .queryNames(new ObjectName("dev.millrace:" + keys + "*"), null);
    } catch (JMException e) {
      throw new AssertionError(e);
    }
  }

  public static final class Open implements Runnable {
    static final MillraceExecutor POOL = Pools.fixed("bundled", 3);

    @Override
    public void run() {}
  }

  public static final class Close implements Runnable {
    @Override
    public void run() {
      Open.POOL.close();
    }
  }

  static final class Container {
    public static void main(String[] arguments) throws Exception {
      if (!arguments[0].equals("server later")) {
        ManagementFactory.getPlatformMBeanServer();
      }
      if (arguments[0].equals("recording")) {
        new Recording().start();
      }

      collected(deployAndUndeploy());

      eventually(() -> beans("").isEmpty());
      System.out.println("unloaded");
    }

    private static Reference<ClassLoader> deployAndUndeploy() throws Exception {
      try (Application application = new Application()) {
        application.run(Forgetful.class);
        eventually(() -> beans("").size() == 3);
        for (ObjectName name : beans("")) {
          ManagementFactory.getPlatformMBeanServer().getAttribute(name, "Stats");
        }
        application.run(Forgetful.class);
        return application.loader();
      }
    }
  }

  /** It uses its pools from the container's thread, and never shuts them down. */
  public static final class Forgetful implements Runnable {
    private static final List<ThreadPoolExecutor> POOLS =
        List.of(
            MillraceExecutor.builder("built").runTimeout(Duration.ofMinutes(1)).build(),
            new MillraceExecutor(0, 1, 1, MILLISECONDS, new WorkQueue<>(9)) {},
            new MillraceScheduler(1));

    @Override
    public void run() {
      for (ThreadPoolExecutor pool : POOLS) {
        pool.setKeepAliveTime(1, MILLISECONDS);
        pool.allowCoreThreadTimeOut(true);
        if (pool instanceof MillraceExecutor) {
          pool.execute(() -> Integer.parseInt("logged"));
        }
        new ExecutorCompletionService<Integer>(pool).submit(() -> 1);
        var failing = pool.submit(() -> Integer.parseInt("collected"));
        eventually(() -> failing.isDone() && pool.getPoolSize() == 0);
        try {
          failing.get();
        } catch (ExecutionException expected) {
          // The exit hook was registered for it, and has to go again.
        } catch (InterruptedException e) {
          throw new AssertionError(e);
        }
      }
    }
  }
}
