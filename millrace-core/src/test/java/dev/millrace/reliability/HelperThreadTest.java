package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.pause;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import dev.millrace.testing.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The helper threads come and go with the work. Each case needs a JVM with no other pool in it. */
class HelperThreadTest {
  @Test
  void helpersEndWhenThePoolIsIdleReturnForADeadlineAndEndWithThePool() throws Exception {
    assertThat(ForkedJvm.run(Lifetime.class, List.of()).outputOfSuccess()).contains("none left");
  }

  @Test
  void whatIsOwedToTheLogIsWrittenBeforeCloseReturns() throws Exception {
    assertThat(ForkedJvm.run(ExitAfterClose.class, List.of()).outputOfSuccess())
        .contains("nobody has read", "forgotten", "15 more");
  }

  @Test
  void timeOutIsReportedBeforeCloseReturns() throws Exception {
    assertThat(ForkedJvm.run(ExitAfterTimeOut.class, List.of()).outputOfSuccess())
        .contains("heard of RUN_TIMEOUT");
  }

  static final class ExitAfterTimeOut {
    public static void main(String[] arguments) {
      CountDownLatch listening = new CountDownLatch(1);
      Consumer<TaskFailure> slowListener =
          failure -> {
            listening.countDown();
            pause(Duration.ofMillis(200));
            System.out.println("heard of " + failure.kind());
          };
      try (MillraceExecutor pool =
          MillraceExecutor.builder("brief").runTimeout(SOON).onFailure(slowListener).build()) {
        pool.execute(new Gate());
        await(listening);
      }
    }
  }

  static final class Lifetime {
    public static void main(String[] arguments) {
      Set<Thread> before = Set.copyOf(Threads.alive());
      Supplier<List<Thread>> ours =
          () -> Threads.alive().stream().filter(thread -> !before.contains(thread)).toList();
      MillraceExecutor pool =
          MillraceExecutor.builder("brief")
              .threads(1)
              .daemon(true)
              .runTimeout(SOON)
              .onFailure(failure -> {})
              .build();

      failureOf(pool.submit(new Gate()));
      untilAsserted(() -> assertThat(ours.get()).map(Thread::getName).containsExactly("brief-1"));
      failureOf(pool.submit(new Gate()));
      pool.close();
      untilAsserted(() -> assertThat(ours.get()).isEmpty());

      System.out.println("none left");
    }
  }

  static final class ExitAfterClose {
    public static void main(String[] arguments) {
      try (MillraceExecutor pool = MillraceExecutor.builder("brief").build()) {
        numbers(20).forEach(i -> pool.submit(failing(new IOException("forgotten"))));
      }
      Runtime.getRuntime().halt(0);
    }
  }
}
