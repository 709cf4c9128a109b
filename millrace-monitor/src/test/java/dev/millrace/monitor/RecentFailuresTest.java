package dev.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.monitor.internal.sampling.RecentFailures;
import dev.millrace.monitor.internal.sampling.RecentFailures.Example;
import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.stats.TaskFailure;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RecentFailuresTest extends Fixture {
  private final RecentFailures failures =
      new RecentFailures(closeLater(new Describer()), Runnable::run);

  private void offer(Object task, Throwable cause) {
    failures.offer(new TaskFailure("orders", task, cause, TaskFailure.Kind.THREW));
  }

  @Test
  void collectedFailureIsKeptWithItsTaskAndCauses() {
    start(Monitor.builder());
    MillraceExecutor pool = pool("orders");
    Runnable work =
        () -> {
          throw new IllegalStateException("outer", new ArithmeticException("inner"));
        };
    Future<?> future = pool.submit(new Named("bill order 7", work));
    assertThat(future)
        .failsWithin(Duration.ofSeconds(20))
        .withThrowableOfType(ExecutionException.class);

    eventually().until(() -> !monitored(pool).failures.oldestFirst().isEmpty());
    Example example = monitored(pool).failures.oldestFirst().get(0);
    assertThat(example.task()).isEqualTo("bill order 7");
    assertThat(example.trace())
        .startsWith("java.lang.IllegalStateException: outer\n  at dev.millrace.monitor.Recent")
        .contains("\nCaused by: java.lang.ArithmeticException: inner");
  }

  @Test
  void stormCostsAFewDescriptionsAndBuriesNoRareFailure() {
    AtomicInteger described = new AtomicInteger();
    Object task =
        new Object() {
          @Override
          public String toString() {
            return "task " + described.incrementAndGet();
          }
        };
    RuntimeException common = new IllegalStateException();
    for (int interval = 0; interval < 10; interval++) {
      for (int i = 0; i < 10_000; i++) {
        offer(task, common);
      }
      if (interval == 0) {
        offer("rare", new ArithmeticException());
      }
      failures.endInterval();
    }

    assertThat(described).hasValue(10 * RecentFailures.PER_TYPE_AND_INTERVAL);
    assertThat(failures.oldestFirst())
        .hasSize(RecentFailures.KEPT)
        .extracting(Example::task)
        .startsWith("rare")
        .endsWith("task 50");
  }

  @Test
  void hugeTextAndCircularCausesAreCutShort() {
    Exception first = new Exception("x".repeat(1_000_000));
    first.initCause(new Exception(first));
    offer("y".repeat(1_000_000), first);

    Example example = failures.oldestFirst().get(0);
    assertThat(example.task()).hasSizeLessThan(400).endsWith("y...");
    assertThat(example.trace()).hasSizeLessThan(10_000).containsOnlyOnce("Caused by");
  }

  private static final class Unprintable extends RuntimeException {
    private static final long serialVersionUID = 1;

    @Override
    public String getMessage() {
      throw new StackOverflowError();
    }
  }

  @Test
  void classNameStandsInForTextThatThrows() {
    offer(new Unprintable(), new Unprintable());

    Example example = failures.oldestFirst().get(0);
    assertThat(List.of(example.task(), example.trace())).containsOnly(Unprintable.class.getName());
  }

  @Test
  void lambdaIsNamedAfterItsClass() {
    offer((Runnable) () -> {}, new IllegalStateException());

    assertThat(failures.oldestFirst().get(0).task()).isEqualTo("lambda in " + getClass().getName());
  }
}
