package dev.millrace.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mockingDetails;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.queue.WorkQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A Mockito spy has the pool's class and a copy of its fields. This test is not in core because
 * Mockito instruments the JDK's classes for the whole JVM, which would disturb the tests there.
 */
class SpyTest {
  private static final Callable<String> TASK = () -> "result";

  private final List<ThreadPoolExecutor> pools = new ArrayList<>();

  @AfterEach
  void stopPools() throws InterruptedException {
    for (ThreadPoolExecutor pool : pools) {
      pool.shutdownNow();
      assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
    }
  }

  private <P extends ThreadPoolExecutor> P spyOn(P pool) {
    P spy = spy(pool);
    pools.add(spy);
    return spy;
  }

  private static ThreadPoolExecutor executor(String kind) {
    return switch (kind) {
      case "jdk" -> new ThreadPoolExecutor(1, 1, 0, SECONDS, new WorkQueue<>(10));
      case "constructor" -> new MillraceExecutor(1, 1, 0, SECONDS, new WorkQueue<>(10));
      default -> Pools.single("spied");
    };
  }

  private static long callsOf(Object spy, String method) {
    return mockingDetails(spy).getInvocations().stream()
        .filter(call -> call.getMethod().getName().equals(method))
        .count();
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdk", "constructor", "builder"})
  void submissionsPassThroughTheSpy(String kind) throws Exception {
    ThreadPoolExecutor spy = spyOn(executor(kind));

    assertThat(spy.submit(TASK).get()).isEqualTo("result");
    assertThat(spy.submit(() -> {}, "given").get()).isEqualTo("given");
    assertThat(spy.invokeAll(List.of(TASK, TASK))).hasSize(2);
    assertThat(spy.invokeAny(List.of(TASK))).isEqualTo("result");
    spy.shutdown();
    assertThat(spy.awaitTermination(20, SECONDS)).isTrue();

    verify(spy, times(5)).execute(any());
    assertThat(callsOf(spy, "newTaskFor")).isEqualTo(5);
    assertThat(callsOf(spy, "afterExecute")).isEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdk", "constructor", "builder"})
  void stubbedExecuteAppliesToTheSpyAlone(String kind) throws Exception {
    ThreadPoolExecutor original = executor(kind);
    ThreadPoolExecutor spy = spyOn(original);
    RejectedExecutionException refusal = new RejectedExecutionException();
    doThrow(refusal).when(spy).execute(any());

    assertThatThrownBy(() -> spy.submit(TASK).get()).isSameAs(refusal);
    assertThat(original.submit(TASK).get()).isEqualTo("result");
  }

  @Test
  void supplyAndForEachPassThroughTheSpy() throws Exception {
    MillraceExecutor executor = spyOn(Pools.fixed("spied", 1));
    MillraceScheduler scheduler = spyOn(new MillraceScheduler(1));

    assertThat(executor.supply(TASK).get()).isEqualTo("result");
    assertThat(scheduler.supply(TASK).get()).isEqualTo("result");
    executor.forEach(List.of(1, 2), item -> {});
    scheduler.forEach(List.of(1, 2), item -> {});

    verify(executor, times(3)).execute(any());
    verify(scheduler, times(3)).execute(any());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @SuppressWarnings("FutureReturnValueIgnored") // A verification returns nothing.
  void schedulerGoesThroughScheduleOnTheSpy(boolean ours) throws Exception {
    ScheduledThreadPoolExecutor spy =
        spyOn(ours ? new MillraceScheduler(1) : new ScheduledThreadPoolExecutor(1));

    spy.execute(() -> {});
    spy.submit(() -> {}).get();
    assertThat(spy.invokeAll(List.of(TASK))).hasSize(1);

    verify(spy, times(2)).execute(any());
    verify(spy, times(3)).schedule(any(Runnable.class), eq(0L), eq(NANOSECONDS));
    assertThat(callsOf(spy, "newTaskFor")).isEqualTo(1);
  }
}
