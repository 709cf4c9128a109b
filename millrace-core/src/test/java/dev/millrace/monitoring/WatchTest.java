package dev.millrace.monitoring;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.PoolRegistry;
import dev.millrace.Pools;
import dev.millrace.WatchedPool;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.Subscription;
import dev.millrace.stats.WatchedStats;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WatchTest {
  private static final OptionalInt ABSENT = OptionalInt.empty();

  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final String name = uniqueName();
  private final List<String> heard = new CopyOnWriteArrayList<>();

  private WatchedPool watch(ExecutorService pool) {
    return PoolRegistry.watch(name, pools.manage(pool));
  }

  private static ThreadPoolExecutor on(BlockingQueue<Runnable> queue) {
    return new ThreadPoolExecutor(1, 3, 1, HOURS, queue);
  }

  private static OptionalInt is(int value) {
    return OptionalInt.of(value);
  }

  private Subscription listen() {
    PoolObserver observer =
        new PoolObserver() {
          @Override
          public void detached() {
            heard.add("gone");
          }
        };
    return PoolRegistry.observeWatched(
        pool -> pool.name().equals(name) && heard.add("came") ? observer : null);
  }

  @Test
  void threadPoolGivesItsFiguresAndIsNotChanged() {
    Gate gate = pools.gate();
    ThreadPoolExecutor pool = on(new ArrayBlockingQueue<>(4));
    var parts = List.of(pool.getThreadFactory(), pool.getRejectedExecutionHandler());
    WatchedPool watched = watch(pool);
    pool.execute(() -> {});
    Await.eventually(() -> pool.getCompletedTaskCount() == 1);
    pool.execute(gate);
    gate.awaitArrivals(1);
    for (int i = 0; i < 5; i++) {
      pool.execute(gate);
    }
    gate.awaitArrivals(2);

    assertThat(watched.stats())
        .isEqualTo(
            new WatchedStats(
                name,
                WatchedStats.Type.THREAD_POOL,
                is(2),
                is(2),
                is(2),
                is(1),
                is(3),
                is(3),
                is(4),
                is(4),
                OptionalLong.of(1),
                Optional.empty(),
                Optional.of(false)));
    assertThat(List.of(pool.getThreadFactory(), pool.getRejectedExecutionHandler()))
        .isEqualTo(parts);
    assertThat(watched.pool()).containsSame(pool);
    assertThat(PoolRegistry.watched()).contains(watched);
    assertThat(PoolRegistry.pools()).noneMatch(own -> own.name().equals(name));
  }

  @Test
  void onlyABoundedQueueHasACapacity() {
    assertThat(watch(on(new SynchronousQueue<>())).stats().queueCapacity()).hasValue(0);
    assertThat(watch(on(new LinkedBlockingQueue<>(7))).stats().queueCapacity()).hasValue(7);
    assertThat(watch(on(new PriorityBlockingQueue<>())).stats().queueCapacity()).isEmpty();
    WatchedStats unbounded = watch(on(new LinkedBlockingQueue<>())).stats();
    assertThat(unbounded.queueCapacity()).isEmpty();
    assertThat(unbounded.threadLimit()).hasValue(1);
  }

  @Test
  void capacityFollowsAQueueThatIsResized() {
    WorkQueue<Runnable> queue = new WorkQueue<>(5);
    WatchedPool watched = watch(on(queue));
    Await.eventually(() -> watched.stats().queueCapacity().equals(is(5)));

    queue.setCapacity(9);

    Await.eventually(() -> watched.stats().queueCapacity().equals(is(9)));
  }

  @Test
  void schedulerHasNoMaximumAndNoCapacity() {
    ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(2);
    WatchedPool watched = watch(pool);
    var timer = pool.schedule(() -> {}, 1, HOURS);

    WatchedStats stats = watched.stats();

    assertThat(timer.isDone()).isFalse();
    assertThat(stats.type()).isEqualTo(WatchedStats.Type.SCHEDULER);
    assertThat(
            List.of(stats.queued(), stats.threadLimit(), stats.maxThreads(), stats.queueCapacity()))
        .containsExactly(is(1), is(2), ABSENT, ABSENT);
  }

  @Test
  void onlyATimerThatIsDueAndNotCancelledIsOverdue() {
    Gate gate = pools.gate();
    ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1);
    WatchedPool watched = watch(pool);
    pool.execute(gate);
    gate.awaitArrivals(1);
    var later = pool.schedule(() -> {}, 1, HOURS);
    pool.submit(() -> {}).cancel(false);
    assertThat(watched.stats().overdue()).contains(Duration.ZERO);

    pool.execute(() -> later.cancel(false));

    Await.eventually(() -> !watched.stats().overdue().orElseThrow().isZero());
  }

  @Test
  void forkJoinPoolGivesItsThreadsAndQueueAlone() {
    Gate gate = pools.gate();
    ForkJoinPool pool = new ForkJoinPool(1);
    WatchedPool watched = watch(pool);
    pool.execute(gate);
    gate.awaitArrivals(1);
    pool.execute(gate);
    pool.execute(gate);

    assertThat(watched.stats())
        .isEqualTo(
            new WatchedStats(
                name,
                WatchedStats.Type.FORK_JOIN,
                is(1),
                is(1),
                ABSENT,
                ABSENT,
                ABSENT,
                is(1),
                is(2),
                ABSENT,
                OptionalLong.empty(),
                Optional.empty(),
                Optional.of(false)));
  }

  @Test
  void poolThatCannotBeWatchedIsRefusedWithTheReason() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> watch(Executors.newSingleThreadExecutor()))
        .withMessageContainingAll(name, "does not show its threads or its queue");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> watch(Pools.fixed(name, 1)))
        .withMessageContaining("it is Millrace's own");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PoolRegistry.watch("a\nb", on(new SynchronousQueue<>())))
        .withMessageContaining("name must be one short line");
    assertThat(PoolRegistry.watched()).noneMatch(pool -> pool.name().equals(name));
  }

  @Test
  void poolIsWatchedOnceUntilThatIsClosed() {
    ThreadPoolExecutor pool = on(new SynchronousQueue<>());
    WatchedPool first = watch(pool);
    assertThat(PoolRegistry.watch("another", pool)).isSameAs(first);
    long idBetween = pools.manage(Pools.fixed(name, 1)).id();

    first.close();

    assertThat(pool.isShutdown()).isFalse();
    assertThat(first.stats().threads()).isEmpty();
    WatchedPool second = watch(pool);
    first.close();
    assertThat(PoolRegistry.watched()).contains(second).doesNotContain(first);
    assertThat(watch(pool)).isSameAs(second);
    assertThat(idBetween).isStrictlyBetween(first.id(), second.id());
  }

  @Test
  void poolLeavesWhenItHasTerminatedAndNotBefore() throws InterruptedException {
    Gate gate = pools.gate();
    ThreadPoolExecutor pool = on(new SynchronousQueue<>());
    WatchedPool watched = watch(pool);
    Subscription subscription = listen();
    pool.execute(gate);
    pool.shutdown();
    assertThat(PoolRegistry.watched()).contains(watched);
    assertThat(watched.stats().shutdown()).contains(true);

    gate.open();
    assertThat(pool.awaitTermination(20, SECONDS)).isTrue();

    assertThat(PoolRegistry.watched()).doesNotContain(watched);
    assertThat(watch(pool).pool()).isEmpty();
    Await.untilAsserted(() -> assertThat(heard).containsExactly("came", "gone"));
    subscription.close();
  }

  @Test
  void abandonedPoolIsCollectedEvenAfterARetune() {
    Subscription subscription = listen();
    ThreadPoolExecutor pool = on(new SynchronousQueue<>());
    WatchedPool watched = PoolRegistry.watch(name, pool);
    watched.retune("console", "threads=5");
    WeakReference<Object> reference = new WeakReference<>(pool);
    pool = null;

    Await.collected(reference);

    assertThat(PoolRegistry.watched()).doesNotContain(watched);
    Await.untilAsserted(() -> assertThat(heard).containsExactly("came", "gone"));
    subscription.close();
  }

  @Test
  void closedSubscriptionDetachesAndHearsNoMore() {
    Subscription subscription = listen();
    watch(on(new SynchronousQueue<>()));

    subscription.close();
    watch(on(new SynchronousQueue<>()));

    assertThat(heard).containsExactly("came", "gone");
  }

  @Test
  void getterThatThrowsLosesOnlyItsFigureAndIsLoggedOnce() {
    WatchedPool watched =
        watch(
            new ThreadPoolExecutor(1, 3, 1, HOURS, new SynchronousQueue<>()) {
              @Override
              public int getActiveCount() {
                throw new NoClassDefFoundError("undeployed");
              }
            });

    for (int i = 0; i < 2; i++) {
      Await.untilAsserted(
          () ->
              assertThat(watched.stats())
                  .extracting(WatchedStats::threads, WatchedStats::activeThreads)
                  .containsExactly(is(0), ABSENT));
    }

    assertThat(pools.log().records(name, "is shown without some statistics")).hasSize(1);
  }

  @Test
  void getterThatHangsCostsOneThreadAndItsFiguresReturnWithIt() {
    Gate gate = pools.gate();
    AtomicInteger calls = new AtomicInteger();
    @SuppressWarnings("serial")
    BlockingQueue<Runnable> queue =
        new LinkedBlockingQueue<>(5) {
          @Override
          public int remainingCapacity() {
            calls.incrementAndGet();
            gate.run();
            return super.remainingCapacity();
          }
        };
    WatchedPool watched = watch(on(queue));

    for (int i = 0; i < 3; i++) {
      assertThat(watched.stats().queued()).isEmpty();
    }
    gate.awaitArrivals(1);
    assertThat(calls).hasValue(1);

    gate.open();
    Await.eventually(() -> watched.stats().queueCapacity().equals(is(5)));
  }

  @Test
  void terminatedHookThatHangsDoesNotHoldUpAReader() {
    Gate gate = pools.gate();
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(1, 3, 1, HOURS, new SynchronousQueue<>()) {
          @Override
          protected void terminated() {
            gate.run();
          }
        };
    WatchedPool watched = watch(pool);
    var stopping = Background.run(pool::shutdown);
    gate.awaitArrivals(1);

    assertThat(Background.call(watched::stats).join().activeThreads()).isEmpty();

    gate.open();
    stopping.join();
  }
}
