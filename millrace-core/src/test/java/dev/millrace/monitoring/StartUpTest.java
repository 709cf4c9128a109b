package dev.millrace.monitoring;

import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.testing.Application;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Threads;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.logging.LogManager;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A pool starts nothing else in the JVM, and needs no module but java.base. */
class StartUpTest {
  @Test
  void programChoosesItsLogManagerAfterUsingPools() throws Exception {
    assertThat(ForkedJvm.run(LateChoice.class, List.of()).outputOfSuccess().lines())
        .containsExactly("servers 0, manager Chosen");
  }

  @ParameterizedTest
  @ValueSource(strings = {"program", "nobody"})
  void livePoolGetsItsBeanWhoeverStartsTheServer(String starter) throws Exception {
    assertThat(ForkedJvm.run(LateServer.class, List.of(), starter).outputOfSuccess().lines())
        .containsExactly("[\"idle\"]", "[\"idle\", \"later\"]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"java.base", "java.logging", "java.management", "jdk.jfr"})
  void trimmedRuntimeRunsPoolsInSilence(String module) throws Exception {
    List<String> flags = List.of("--limit-modules", module);

    assertThat(ForkedJvm.run(Work.class, flags).outputOfSuccess().lines()).containsExactly("done");
  }

  @Test
  void moduleNeedsOnlyJavaBase() throws Exception {
    assertThat(ForkedJvm.run(Work.class, asModule("--limit-modules")).outputOfSuccess().lines())
        .containsExactly("done");
  }

  @Test
  void moduleUsesJmxWhereTheRuntimeHasIt() throws Exception {
    assertThat(ForkedJvm.run(LateServer.class, asModule("--add-modules"), "program").output())
        .contains("[\"idle\", \"later\"]");
  }

  private static List<String> asModule(String option) throws Exception {
    Path core = Path.of(Application.locationOf(Pools.class).toURI());
    return List.of("-p", core.toString(), "--add-modules", "dev.millrace", option, "dev.millrace");
  }

  /** The tasks wait for each other, so the pool has to measure them and grow. */
  static final class Work {
    public static void main(String[] arguments) throws Exception {
      run().close();
      System.out.println("done");
    }

    static MillraceExecutor run() throws Exception {
      MillraceExecutor pool = MillraceExecutor.builder("work").build();
      int parties = Math.min(4 * Runtime.getRuntime().availableProcessors(), 200);
      CountDownLatch all = new CountDownLatch(parties);
      Callable<Boolean> meet =
          () -> {
            all.countDown();
            return all.await(20, TimeUnit.SECONDS);
          };
      for (var met : pool.invokeAll(Collections.nCopies(parties, meet))) {
        if (!met.get()) {
          throw new AssertionError("The pool did not grow");
        }
      }
      try {
        pool.submit(() -> Integer.parseInt("none")).get();
      } catch (ExecutionException collected) {
        return pool;
      }
      throw new AssertionError("The task did not fail");
    }
  }

  static final class LateChoice {
    public static void main(String[] arguments) throws Exception {
      Pools.scheduled("timers", 1).close();
      Work.run().close();
      eventually(() -> Threads.named("millrace-").isEmpty());

      System.setProperty("java.util.logging.manager", Chosen.class.getName());
      int servers = MBeanServerFactory.findMBeanServer(null).size();
      String manager = LogManager.getLogManager().getClass().getSimpleName();
      System.out.println("servers " + servers + ", manager " + manager);
    }
  }

  public static final class Chosen extends LogManager {}

  static final class LateServer {
    public static void main(String[] arguments) {
      MillraceExecutor idle = Pools.fixed("idle", 1);
      Pools.fixed("ended", 1).close();
      if (arguments[0].equals("nobody")) {
        eventually(() -> !MBeanServerFactory.findMBeanServer(null).isEmpty());
      }
      MBeanServer server = ManagementFactory.getPlatformMBeanServer();

      eventually(() -> Threads.named("millrace-").isEmpty());
      System.out.println(poolsIn(server));
      MillraceExecutor later = Pools.fixed("later", 1);
      System.out.println(poolsIn(server));
      idle.close();
      later.close();
    }

    private static List<String> poolsIn(MBeanServer server) {
      return server.queryNames(null, null).stream()
          .filter(name -> name.getDomain().equals("dev.millrace"))
          .map(name -> name.getKeyProperty("name"))
          .sorted()
          .toList();
    }
  }
}
