package dev.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.AbortPolicy;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardOldestPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The JDK's four policies, and handlers that users write. */
class RejectionHandlerTest extends PoolContract {
  private final List<Object> received = new ArrayList<>();

  @Test
  void abortThrowsWhenFullAndAfterShutdown() throws Exception {
    ThreadPoolExecutor pool = fullPool(new AbortPolicy());

    assertRefuses(pool);
    assertThatThrownBy(() -> pool.submit(task("refused")))
        .isInstanceOf(RejectedExecutionException.class);
    finish(pool);
    assertRefuses(pool);

    assertThat(ran).containsExactly("older", "newer");
  }

  @Test
  void callerRunsBeforeTheCallReturns() throws Exception {
    ThreadPoolExecutor pool = fullPool(new CallerRunsPolicy());

    Future<Thread> future = pool.submit(Thread::currentThread);

    assertThat(future).isDone();
    assertThat(future.get()).isSameAs(Thread.currentThread());
    assertThat(pool.getCompletedTaskCount()).isZero();
  }

  @Test
  void callerGetsTheFailureOfATaskThatItRan() {
    ThreadPoolExecutor pool = fullPool(new CallerRunsPolicy());

    assertThatThrownBy(() -> pool.execute(this::fail)).isSameAs(failure);
  }

  @Test
  void callerKeepsItsInterruptWhileItRunsATask() throws Exception {
    ThreadPoolExecutor pool = fullPool(new CallerRunsPolicy());
    Thread.currentThread().interrupt();

    Future<Boolean> sawInterrupt = pool.submit(() -> Thread.currentThread().isInterrupted());

    assertThat(Thread.interrupted()).isTrue();
    assertThat(sawInterrupt.get()).isTrue();
  }

  @Test
  void discardDropsTheNewTask() throws Exception {
    ThreadPoolExecutor pool = fullPool(new DiscardPolicy());

    pool.execute(task("dropped"));

    finish(pool);
    assertThat(ran).containsExactly("older", "newer");
  }

  @Test
  void discardOldestDropsTheHeadOfTheQueue() throws Exception {
    ThreadPoolExecutor pool = fullPool(new DiscardOldestPolicy());

    pool.execute(task("newest"));

    finish(pool);
    assertThat(ran).containsExactly("newer", "newest");
  }

  static Stream<RejectedExecutionHandler> quietPolicies() {
    return Stream.of(new CallerRunsPolicy(), new DiscardPolicy(), new DiscardOldestPolicy());
  }

  @ParameterizedTest
  @MethodSource("quietPolicies")
  void afterShutdownTheOtherPoliciesDropTheNewTask(RejectedExecutionHandler policy)
      throws Exception {
    ThreadPoolExecutor pool = fullPool(policy);
    pool.shutdown();

    pool.execute(task("dropped"));

    finish(pool);
    assertThat(ran).containsExactly("older", "newer");
    assertThat(pool.getRejectedExecutionHandler()).isSameAs(policy);
  }

  @Test
  void customHandlerGetsTheTaskAndThePoolOnTheSubmittersThread() throws Exception {
    ThreadPoolExecutor pool =
        fullPool((task, source) -> received.addAll(List.of(task, source, Thread.currentThread())));
    Thread caller = Thread.currentThread();

    pool.execute(NOTHING);
    finish(pool);
    pool.execute(gate);

    assertThat(received).containsExactly(NOTHING, pool, caller, gate, pool, caller);
  }

  @Test
  void futureThatACustomHandlerGotCanStillBeRun() throws Exception {
    ThreadPoolExecutor pool = fullPool((task, source) -> received.add(task));

    Future<String> future = pool.submit(() -> "later");
    finish(pool);

    assertThat(received).containsExactly(future);
    assertThat(future).isNotDone();
    ((Runnable) future).run();
    assertThat(future.get()).isEqualTo("later");
  }

  @Test
  void whatAHandlerThrowsReachesTheSubmitter() {
    ThreadPoolExecutor pool = fullPool((task, source) -> fail());

    assertThatThrownBy(() -> pool.execute(NOTHING)).isSameAs(failure);
    assertThatThrownBy(() -> pool.submit(NOTHING)).isSameAs(failure);
  }

  @Test
  void subclassOfAStockPolicyIsCalled() throws Exception {
    ThreadPoolExecutor pool =
        fullPool(
            new DiscardOldestPolicy() {
              @Override
              public void rejectedExecution(Runnable task, ThreadPoolExecutor source) {
                received.add(task);
                super.rejectedExecution(task, source);
              }
            });
    Runnable newest = task("newest");

    pool.execute(newest);

    finish(pool);
    assertThat(received).containsExactly(newest);
    assertThat(ran).containsExactly("newer", "newest");
  }

  @Test
  void handlerCanGrowThePoolAndTryAgain() {
    ThreadPoolExecutor pool =
        fullPool(
            (task, source) -> {
              source.setMaximumPoolSize(source.getMaximumPoolSize() + 1);
              source.execute(task);
            });

    assertThat(occupy(pool, 2).getPoolSize()).isEqualTo(3);
  }

  private ThreadPoolExecutor fullPool(RejectedExecutionHandler handler) {
    ThreadPoolExecutor pool = busyPool(2);
    pool.setRejectedExecutionHandler(handler);
    pool.execute(task("older"));
    pool.execute(task("newer"));
    return pool;
  }
}
