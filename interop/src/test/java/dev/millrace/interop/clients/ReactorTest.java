package dev.millrace.interop.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static reactor.core.scheduler.Schedulers.fromExecutorService;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** Reactor calls {@code submit} and {@code schedule}, cancels their futures and reads counters. */
class ReactorTest extends ClientContract {
  @Test
  void streamCrossesThePoolWholeAndInOrder() {
    Scheduler scheduler = fromExecutorService(own(door.ample()));

    List<Integer> seen =
        Flux.range(0, 5_000)
            .hide()
            .subscribeOn(scheduler)
            .publishOn(scheduler, 8)
            .filter(item -> isWorker(Thread.currentThread()))
            .collectList()
            .block();

    assertThat(seen).isEqualTo(IntStream.range(0, 5_000).boxed().toList());
  }

  @Test
  void disposingASubscriptionInterruptsItsTask() throws Exception {
    Sleeper sleeper = new Sleeper();
    Disposable subscription =
        Mono.fromRunnable(sleeper).subscribeOn(fromExecutorService(own(door.ample()))).subscribe();
    sleeper.started.await();

    subscription.dispose();

    sleeper.interrupted.await();
  }

  @Test
  void backlogIsReadFromTheCountersAndARefusalIsSignalled() throws Exception {
    Scheduler scheduler = fromExecutorService(own(door.fixed(1, 2)));
    Sleeper sleeper = new Sleeper();
    scheduler.schedule(sleeper);
    sleeper.started.await();
    scheduler.schedule(() -> {});
    scheduler.schedule(() -> {});

    assertThat(Scannable.from(scheduler).scan(Scannable.Attr.BUFFERED)).isEqualTo(3);
    assertThat(Scannable.from(scheduler).scan(Scannable.Attr.CAPACITY)).isEqualTo(1);
    assertThatThrownBy(Mono.just(1).publishOn(scheduler)::block)
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void intervalTicksOnTheSchedulerAndStopsWhenCancelled() {
    ScheduledThreadPoolExecutor timers = own(door.scheduler());

    List<Thread> ticks =
        Flux.interval(Duration.ofMillis(1), fromExecutorService(timers))
            .map(tick -> Thread.currentThread())
            .take(5)
            .collectList()
            .block();

    assertThat(ticks).hasSize(5).allMatch(this::isWorker);
    eventually(() -> timers.getQueue().isEmpty() && timers.getActiveCount() == 0);
  }

  @Test
  void gracefulDisposalLetsQueuedTasksFinish() {
    ThreadPoolExecutor pool = own(door.fixed(1, 100));
    Scheduler scheduler = fromExecutorService(pool);
    for (int i = 0; i < 100; i++) {
      scheduler.schedule(Thread::yield);
    }

    scheduler.disposeGracefully().block();

    assertThat(pool.isTerminated()).isTrue();
    assertThat(pool.getCompletedTaskCount()).isEqualTo(100);
  }
}
