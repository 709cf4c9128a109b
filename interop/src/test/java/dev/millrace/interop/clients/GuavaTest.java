package dev.millrace.interop.clients;

import static com.google.common.util.concurrent.MoreExecutors.listeningDecorator;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.ListeningExecutorService;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.SettableFuture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Guava gives {@code execute} futures of its own, and wraps those of a scheduler. */
class GuavaTest extends ClientContract {
  @Test
  void futuresAndTheirCallbacksRunOnThePool() throws Exception {
    ListeningExecutorService pool = listeningDecorator(own(door.ample()));

    ListenableFuture<List<Thread>> both =
        Futures.transform(
            pool.submit(Thread::currentThread),
            first -> List.of(first, Thread.currentThread()),
            pool);

    assertThat(both.get()).allMatch(this::isWorker);
  }

  @Test
  void failureReachesGuavasFutureAndItsInvokeAny() throws Exception {
    ListeningExecutorService pool = listeningDecorator(own(door.ample()));
    Callable<Integer> failing = () -> Integer.parseInt("x");

    assertThatThrownBy(pool.submit(failing)::get).hasCauseInstanceOf(NumberFormatException.class);
    assertThat(pool.invokeAny(List.of(failing, () -> 7))).isEqualTo(7);
  }

  @Test
  void cancellingInterruptsThatTaskAndNotTheNext() throws Exception {
    ListeningExecutorService pool = listeningDecorator(own(door.fixed(1, 1)));
    Sleeper sleeper = new Sleeper();
    ListenableFuture<?> running = pool.submit(sleeper);
    sleeper.started.await();
    ListenableFuture<Boolean> next = pool.submit(Thread::interrupted);

    running.cancel(true);

    sleeper.interrupted.await();
    assertThat(next.get()).isFalse();
  }

  @Test
  void fullPoolRefusesAndShutdownNowReturnsGuavasOwnFuture() throws Exception {
    ListeningExecutorService pool = listeningDecorator(own(door.fixed(1, 1)));
    Sleeper sleeper = new Sleeper();
    pool.execute(sleeper);
    sleeper.started.await();
    ListenableFuture<Integer> queued = pool.submit(() -> 1);

    assertThatThrownBy(() -> pool.submit(() -> 2)).isInstanceOf(RejectedExecutionException.class);
    assertThat(pool.shutdownNow()).singleElement().isSameAs(queued);
    assertThat(queued.isCancelled()).isEqualTo(door == Door.BUILDER);
  }

  @Test
  void exitingExecutorSwapsInDaemonThreads() throws Exception {
    var pool = MoreExecutors.getExitingExecutorService(own(door.ample()), Duration.ofSeconds(1));

    assertThat(pool.submit(Thread::currentThread).get())
        .matches(Thread::isDaemon)
        .matches(this::isWorker);
  }

  @Test
  void periodicTaskEndsWithItsFailure() {
    AtomicInteger runs = new AtomicInteger();

    ListenableFuture<?> periodic =
        listeningDecorator(own(door.scheduler()))
            .scheduleAtFixedRate(
                () -> assertThat(runs.incrementAndGet()).isLessThan(3),
                Duration.ZERO,
                Duration.ofMillis(1));

    assertThatThrownBy(periodic::get).hasCauseInstanceOf(AssertionError.class);
    assertThat(runs).hasValue(3);
  }

  @Test
  void timeOutFiresOrIsWithdrawn() throws Exception {
    ScheduledThreadPoolExecutor timers = own(door.scheduler());
    timers.setRemoveOnCancelPolicy(true);
    SettableFuture<String> answer = SettableFuture.create();
    var timely = Futures.withTimeout(answer, Duration.ofHours(1), timers);

    var late = Futures.withTimeout(SettableFuture.create(), Duration.ofMillis(1), timers);

    assertThatThrownBy(late::get).hasCauseInstanceOf(TimeoutException.class);
    assertThat(timers.getQueue()).hasSize(1);
    answer.set("in time");
    assertThat(timely.get()).isEqualTo("in time");
    assertThat(timers.getQueue()).isEmpty();
  }
}
