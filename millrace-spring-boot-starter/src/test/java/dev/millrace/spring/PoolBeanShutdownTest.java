package dev.millrace.spring;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.queue.WorkQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;

/** How Spring ends the pools that an application declares itself. */
class PoolBeanShutdownTest extends BootTest {
  private final List<ExecutorService> toStop = new ArrayList<>();
  private final Gate gate = new Gate();

  static class Beans {
    @Bean
    ScheduledExecutorService jdk() {
      return new ScheduledThreadPoolExecutor(1);
    }

    @Bean
    ScheduledExecutorService constructed() {
      return new MillraceScheduler(1);
    }

    @Bean
    ScheduledExecutorService builtToKeepTimers() {
      MillraceScheduler scheduler = Pools.scheduled("keeps", 1);
      scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(true);
      return scheduler;
    }

    @Bean
    ExecutorService executor() {
      return new MillraceExecutor(1, 1, 0, SECONDS, new WorkQueue<>(1));
    }

    @Bean(destroyMethod = "close")
    ExecutorService closedByName() {
      return new MillraceExecutor(1, 1, 0, SECONDS, new WorkQueue<>(1));
    }

    @Bean
    ExecutorService built() {
      return Pools.fixed("built", 1);
    }
  }

  @AfterEach
  void stopPools() {
    toStop.forEach(ExecutorService::shutdownNow);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdk", "constructed", "builtToKeepTimers"})
  void timerForNextHourDoesNotHoldTheApplication(String bean) throws Exception {
    var app = app().withoutScheduling().with(Beans.class).start();
    var scheduler = app.getBean(bean, ScheduledExecutorService.class);
    toStop.add(scheduler);
    Future<?> timer = scheduler.schedule(() -> {}, 1, HOURS);

    closeInBackground(app).get(20, SECONDS);

    assertThat(scheduler.isShutdown()).isTrue();
    assertThat(timer).isNotDone();
  }

  @Test
  void schedulerThatIsRegisteredInCodeDoesNotEither() throws Exception {
    MillraceScheduler scheduler = new MillraceScheduler(1);
    toStop.add(scheduler);
    var app = app().withoutScheduling().bean("timers", MillraceScheduler.class, scheduler).start();
    Future<?> timer = scheduler.schedule(() -> {}, 1, HOURS);

    closeInBackground(app).get(20, SECONDS);

    assertThat(scheduler.isShutdown()).isTrue();
    assertThat(timer).isNotDone();
  }

  @Test
  void endlessTaskInAConstructedPoolDoesNotEither() throws Exception {
    var app = app().withoutScheduling().with(Beans.class).start();
    var pool = app.getBean("executor", ExecutorService.class);
    toStop.add(pool);
    Future<?> endless = pool.submit(gate);
    gate.awaitArrivals(1);

    closeInBackground(app).get(20, SECONDS);

    assertThat(pool.isShutdown()).isTrue();
    assertThat(endless).isNotDone();
  }

  @ParameterizedTest
  @ValueSource(strings = {"closedByName", "built"})
  void otherPoolsAreStillWaitedFor(String bean) throws Exception {
    var app = app().withoutScheduling().with(Beans.class).start();
    var pool = app.getBean(bean, ExecutorService.class);
    toStop.add(pool);
    Future<?> task = pool.submit(gate);
    Thread closer = new Thread(app::close);

    closer.start();
    await(() -> !closer.isAlive() || (pool.isShutdown() && isAwaitingTermination(closer)));

    assertThat(closer.isAlive()).isTrue();
    gate.open();
    closer.join();
    assertThat(task).isDone();
  }

  private static boolean isAwaitingTermination(Thread thread) {
    return Arrays.stream(thread.getStackTrace())
        .anyMatch(frame -> frame.getMethodName().equals("awaitTermination"));
  }

  @Test
  void withoutTheStarterAnExitingJvmIsNotHeld(@TempDir Path directory) throws Exception {
    Path output = directory.resolve("output");
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                PlainSpring.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(jvm.waitFor(45, SECONDS)).as("the JVM has exited").isTrue();
      assertThat(jvm.exitValue()).as(Files.readString(output)).isZero();
    } finally {
      jvm.destroyForcibly();
    }
  }

  static final class PlainSpring {
    private PlainSpring() {}

    @SuppressWarnings("FutureReturnValueIgnored") // They never end.
    public static void main(String[] arguments) {
      var app = new AnnotationConfigApplicationContext(Beans.class);
      app.registerShutdownHook();
      app.getBean("constructed", ScheduledExecutorService.class).schedule(() -> {}, 1, HOURS);
      app.getBean("executor", ExecutorService.class).submit(new Gate());
      System.exit(0);
    }
  }

  @Test
  void overriddenCloseIsCalled() {
    AtomicBoolean closed = new AtomicBoolean();
    MillraceScheduler scheduler =
        new MillraceScheduler(1) {
          @Override
          public void close() {
            closed.set(true);
            super.close();
          }
        };

    app().withoutScheduling().bean("timers", MillraceScheduler.class, scheduler).start().close();

    assertThat(closed).isTrue();
  }
}
