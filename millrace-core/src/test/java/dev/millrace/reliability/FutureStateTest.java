package dev.millrace.reliability;

import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The methods that {@code Future} has from Java 19 on. */
@EnabledForJreRange(min = JRE.JAVA_19)
class FutureStateTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final String name = PoolExtension.uniqueName();
  private final IllegalStateException failure = new IllegalStateException("broken");

  private static Object call(Future<?> future, String method) throws Exception {
    return Future.class.getMethod(method).invoke(future);
  }

  private ManagedPool pool(boolean scheduler) {
    return pools.manage(scheduler ? Pools.scheduled(name, 1) : Pools.fixed(name, 1));
  }

  private Future<?> failedIn(ManagedPool pool) {
    Callable<String> failing =
        () -> {
          throw failure;
        };
    Future<?> future = pool.submit(failing);
    eventually(future::isDone);
    return future;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void stateDoesNotCollectAFailure(boolean scheduler) throws Exception {
    ManagedPool pool = pool(scheduler);
    Future<?> future = failedIn(pool);

    assertThat(call(future, "state")).hasToString("FAILED");
    assertThatThrownBy(() -> call(future, "resultNow"))
        .hasCauseInstanceOf(IllegalStateException.class);

    pool.shutdownGracefully(Duration.ofSeconds(20));
    assertThat(pools.log().records(name, "nobody has read")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void exceptionNowCollectsIt(boolean scheduler) throws Exception {
    ManagedPool pool = pool(scheduler);

    assertThat(call(failedIn(pool), "exceptionNow")).isSameAs(failure);

    pool.shutdownGracefully(Duration.ofSeconds(20));
    assertThat(pools.log().records(name)).isEmpty();
  }

  @Test
  void otherOutcomesAreShownAndHaveNoException() throws Exception {
    MillraceScheduler pool = pools.manage(new MillraceScheduler(1));
    Future<String> succeeded = pool.submit(() -> "result");
    Future<?> pending = pool.schedule(() -> {}, 1, HOURS);
    Future<?> cancelled = pool.schedule(() -> {}, 1, HOURS);
    cancelled.cancel(true);
    succeeded.get();

    assertThat(call(succeeded, "resultNow")).isEqualTo("result");
    assertThat(call(succeeded, "state")).hasToString("SUCCESS");
    assertThat(call(pending, "state")).hasToString("RUNNING");
    assertThat(call(cancelled, "state")).hasToString("CANCELLED");
    for (Future<?> future : new Future<?>[] {succeeded, pending, cancelled}) {
      assertThatThrownBy(() -> call(future, "exceptionNow"))
          .hasCauseInstanceOf(IllegalStateException.class);
    }
  }

  @Test
  void timedOutTaskHasFailedByTheTimeItIsInterrupted() throws Exception {
    MillraceExecutor pool =
        pools.manage(MillraceExecutor.builder(name).runTimeout(Duration.ofMillis(100)).build());
    Gate gate = pools.gate();

    Future<?> future = pool.submit(gate);
    gate.awaitInterrupts(1);

    assertThat(call(future, "state")).hasToString("FAILED");
    assertThat(call(future, "exceptionNow")).isInstanceOf(TimeoutException.class);
  }
}
