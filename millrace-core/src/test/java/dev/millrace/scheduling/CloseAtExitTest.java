package dev.millrace.scheduling;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceScheduler;
import dev.millrace.testing.ForkedJvm;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** {@code close()} in a shutdown hook, where a container calls it, lets the JVM exit. */
class CloseAtExitTest {
  @Test
  void distantTimersAreCancelledAndImminentOnesRun() throws Exception {
    assertThat(ForkedJvm.run(WithTimers.class, List.of()).outputOfSuccess())
        .contains("imminent timer ran", "closed, terminated true, cancelled true true");
  }

  @Test
  void taskThatCalledExitIsNotWaitedFor() throws Exception {
    assertThat(ForkedJvm.run(ExitingTask.class, List.of()).outputOfSuccess()).contains("closed");
  }

  static final class WithTimers {
    private WithTimers() {}

    @SuppressWarnings("FutureReturnValueIgnored") // Its output shows that it ran.
    public static void main(String[] arguments) {
      MillraceScheduler scheduler = new MillraceScheduler(1);
      scheduler.setContinueExistingPeriodicTasksAfterShutdownPolicy(true);
      Future<?> distant = scheduler.schedule(() -> {}, 1, HOURS);
      Future<?> periodic = scheduler.scheduleAtFixedRate(() -> {}, 0, 10, MILLISECONDS);
      Runnable hook =
          () -> {
            scheduler.schedule(() -> System.out.println("imminent timer ran"), 200, MILLISECONDS);
            scheduler.close();
            System.out.printf(
                "closed, terminated %s, cancelled %s %s%n",
                scheduler.isTerminated(), distant.isCancelled(), periodic.isCancelled());
          };
      Runtime.getRuntime().addShutdownHook(new Thread(hook));
      System.exit(0);
    }
  }

  static final class ExitingTask {
    private ExitingTask() {}

    public static void main(String[] arguments) {
      MillraceScheduler scheduler = new MillraceScheduler(1);
      Runnable hook =
          () -> {
            scheduler.close();
            System.out.println("closed");
          };
      Runtime.getRuntime().addShutdownHook(new Thread(hook));
      scheduler.execute(() -> System.exit(0));
    }
  }
}
