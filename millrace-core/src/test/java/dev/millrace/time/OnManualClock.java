package dev.millrace.time;

import static dev.millrace.testing.PoolExtension.uniqueName;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.SchedulerBuilder;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Await;
import dev.millrace.testing.PoolExtension;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A clock, and pools on it that report their failures to one list. */
abstract class OnManualClock {
  static final Duration SECOND = Duration.ofSeconds(1);
  static final Duration HOUR = Duration.ofHours(1);
  static final int ROUNDS = 200;

  @RegisterExtension final PoolExtension pools = new PoolExtension();

  /** So patient that a test fails if it depends on the patience without asking for that. */
  final ManualClock clock = new ManualClock().patience(HOUR, HOUR.plus(SECOND));

  final List<TaskFailure> failures = new CopyOnWriteArrayList<>();

  MillraceScheduler scheduler() {
    return scheduler(builder -> builder);
  }

  MillraceScheduler scheduler(UnaryOperator<SchedulerBuilder> options) {
    var builder = MillraceScheduler.builder(uniqueName()).clock(clock).onFailure(failures::add);
    return pools.manage(options.apply(builder).build());
  }

  MillraceExecutor executor(UnaryOperator<ExecutorBuilder> options) {
    var builder = MillraceExecutor.builder(uniqueName()).clock(clock).onFailure(failures::add);
    return pools.manage(options.apply(builder).build());
  }

  /** For a test whose tasks really block. */
  void bePatientFor(long millis) {
    clock.patience(Duration.ofMillis(millis), Await.PATIENCE);
  }

  long seconds() {
    return Duration.ofNanos(clock.nanoTime()).toSeconds();
  }

  /** Takes real time, which the clock must wait for. */
  static void takeMillis(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new AssertionError("The task was interrupted", e);
    }
  }
}
