package dev.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.settings.PoolSettings;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class MemoryTest extends Fixture {
  private static void awaitCollected(Reference<?> reference) {
    eventually()
        .pollInterval(Duration.ofMillis(20))
        .until(
            () -> {
              System.gc();
              return reference.refersTo(null);
            });
  }

  @Test
  @SuppressWarnings("UnusedVariable") // The null lets the pool be collected.
  void abandonedPoolIsCollectedAndForgotten() throws Exception {
    start(Monitor.builder());
    MillraceExecutor abandoned = MillraceExecutor.builder("abandoned").build();
    long id = abandoned.id();
    Reference<?> pool = new WeakReference<>(abandoned);
    advance(1);
    assertThat(monitored(abandoned)).isNotNull();
    abandoned = null;

    awaitCollected(pool);
    advance(1);
    assertThat(monitor.sampler().find(id)).isNull();
  }

  @Test
  void failureIsKeptWithoutItsTaskOrItsException() {
    start(Monitor.builder());
    MillraceExecutor pool = manage(MillraceExecutor.builder("orders").onFailure(f -> {}).build());

    List<Reference<?>> taskAndException = failOnce(pool);

    eventually().until(() -> monitored(pool).failures.oldestFirst().size() == 1);
    pool.renewThreads(); // HotSpot may keep the exception that a thread caught last.
    taskAndException.forEach(MemoryTest::awaitCollected);
  }

  @Test
  void threadsKeepNoClassLoaderOfTheApplicationThatStartedThem() throws Exception {
    Reference<?> loader =
        runInApplication(
            () -> {
              start(Monitor.builder());
              closeLater(Console.builder().monitor(monitor).start());
              monitor.sampler().describer.name("a task");
            });

    awaitCollected(loader);
  }

  /** Runs the work as a web application would: under its code, context loader and thread-locals. */
  private static Reference<?> runInApplication(Runnable work) throws Exception {
    URL classes = Caller.class.getProtectionDomain().getCodeSource().getLocation();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, null)) {
      Executor caller =
          (Executor) loader.loadClass(Caller.class.getName()).getConstructor().newInstance();
      FutureTask<?> call = new FutureTask<>(() -> caller.execute(work), null);
      Thread thread = new Thread(call);
      thread.setContextClassLoader(loader);
      thread.start();
      call.get();
      return new WeakReference<>(loader);
    }
  }

  /** Code of an application's. */
  public static final class Caller implements Executor {
    private static final ThreadLocal<Object> CONTEXT = new InheritableThreadLocal<>();

    @Override
    public void execute(Runnable work) {
      CONTEXT.set(this);
      work.run();
    }
  }

  private static List<Reference<?>> failOnce(MillraceExecutor pool) {
    RuntimeException thrown = new IllegalStateException();
    Runnable task =
        new Named(
            "bill",
            () -> {
              throw thrown;
            });
    pool.execute(task);
    return List.of(new WeakReference<>(task), new WeakReference<>(thrown));
  }

  @Test
  @Timeout(180)
  @Tag("slow")
  void heapStaysFlatOverTenMillionTasksAndTenThousandPools(@TempDir Path folder) throws Exception {
    List<String> lines =
        Jvm.run(
            folder,
            170,
            "-Xmx32m",
            "-XX:+UseSerialGC",
            "-XX:MarkSweepDeadRatio=0",
            "-XX:SoftRefLRUPolicyMSPerMB=0",
            "-XX:+ExitOnOutOfMemoryError",
            "-cp",
            System.getProperty("java.class.path"),
            Churn.class.getName());

    assertThat(lines).contains("10000000 tasks, 10000 pools, with notices");
    long[] heap =
        lines.stream()
            .filter(line -> line.startsWith("heap "))
            .mapToLong(line -> Long.parseLong(line.substring("heap ".length())))
            .toArray();
    // 64 bytes left behind by each pool, or one by every tenth task, would fail this.
    assertThat(heap[Churn.ROUNDS - 1] - heap[1]).as("%s", lines).isLessThan(500_000);
  }

  /** Prints the live heap after each round of a million tasks and a thousand pools. */
  static final class Churn {
    static final int ROUNDS = 10;

    private final RuntimeException boom = new IllegalStateException();
    private static final PoolSettings TOUCHY =
        PoolSettings.of(Map.of("threads", "1", "alarms.failures.threshold", "1"));

    private final LongAdder tasks = new LongAdder();
    private final LongAdder notices = new LongAdder();
    private int pools;

    public static void main(String[] args) throws IOException {
      // So that every pool has a bean, and the server is not started between two readings.
      ManagementFactory.getPlatformMBeanServer();
      new Churn().run();
    }

    private void run() throws IOException {
      Monitor.Builder builder =
          Monitor.builder()
              .interval(Duration.ofMillis(50))
              .history(Duration.ofSeconds(1))
              .logAlarms(false)
              .onAlarm(notice -> notices.increment());
      try (Monitor monitor = builder.start();
          Console console = Console.builder().monitor(monitor).start();
          MillraceExecutor busy =
              MillraceExecutor.builder("busy")
                  .threads(2)
                  .whenFull(Overload.block())
                  .onFailure(failure -> {})
                  .build()) {
        ConsoleClient client = ConsoleClient.of(console);
        for (int round = 0; round < ROUNDS; round++) {
          runMillionTasks(busy);
          assertThat(client.get("/api/pools/" + busy.id()).status()).isEqualTo(200);
          for (int batch = 0; batch < 10; batch++) {
            openAndCloseHundredPools(client, monitor);
          }
          awaitRest(busy);
          System.gc();
          System.out.println(
              "heap " + ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        }
      }
      System.out.println(
          tasks + " tasks, " + pools + " pools, " + (notices.sum() > 0 ? "with notices" : "quiet"));
    }

    private void runMillionTasks(MillraceExecutor pool) {
      for (int i = 0; i < 1_000_000; i++) {
        boolean fails = i % 100 == 0;
        pool.execute(
            () -> {
              tasks.increment();
              if (fails) {
                throw boom;
              }
            });
      }
    }

    /** Every pool is read and shown while it lives, and one in ten fails a task. */
    private void openAndCloseHundredPools(ConsoleClient client, Monitor monitor)
        throws IOException {
      List<MillraceExecutor> batch = new ArrayList<>();
      for (int i = 0; i < 100; i++) {
        batch.add(
            MillraceExecutor.builder("brief-" + pools++)
                .settings(TOUCHY)
                .onFailure(failure -> {})
                .build());
        if (i % 10 == 0) {
          batch
              .get(i)
              .execute(
                  () -> {
                    throw boom;
                  });
        }
      }
      assertThat(monitor.sampler().readNow()).succeedsWithin(Duration.ofSeconds(20));
      assertThat(client.get("/api/pools?limit=5").json().path("total").asInt()).isEqualTo(101);
      batch.forEach(MillraceExecutor::close);
    }
  }
}
