package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.throwing;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.task.Prioritized;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** User code of every sort can call back into its pool, and runs under none of the pool's locks. */
class CallbackTest extends PoolFixture {
  /** The places where a pool calls user code. */
  enum Site {
    TASK,
    BEFORE_EXECUTE,
    AFTER_EXECUTE,
    TERMINATED,
    THREAD_FACTORY,
    THREAD_START,
    REJECTION_HANDLER,
    FAILURE_LISTENER,
    TIME_OUT_LISTENER,
    UNCAUGHT_HANDLER,
    CONTEXT_CAPTURE,
    CONTEXT_INSTALL,
    STAGE_OF_A_RESULT,
    STAGE_OF_A_TIME_OUT,
    STAGE_OF_A_DROP,
    STAGE_OF_SHUTDOWN_NOW,
    PRIORITY,
    LOG_HANDLER
  }

  private final CompletableFuture<Void> calledBack = new CompletableFuture<>();
  private final AtomicBoolean armed = new AtomicBoolean(true);
  private volatile Consumer<MillraceExecutor> action;
  private volatile MillraceExecutor pool;

  @ParameterizedTest
  @EnumSource(Site.class)
  void userCodeCanUseThePool(Site site) {
    reach(site, CallbackTest::useEverything);
  }

  @ParameterizedTest
  @EnumSource(Site.class)
  void otherThreadsCanUseThePoolWhileUserCodeWaitsForThem(Site site) {
    reach(site, target -> Background.run(() -> useEverything(target)).join());
  }

  @ParameterizedTest
  @EnumSource(Site.class)
  void userCodeCanStopThePool(Site site) {
    reach(site, MillraceExecutor::shutdownNow);
  }

  @ParameterizedTest
  @EnumSource(Site.class)
  void userCodeCanCloseThePool(Site site) {
    Consumer<MillraceExecutor> stop = MillraceExecutor::shutdownNow;

    Background.run(() -> reach(site, stop.andThen(MillraceExecutor::close))).join();
  }

  @Test
  void codeThatAFactoryPutsRoundAWorkerCanCloseThePool() {
    ThreadFactory closing =
        worker ->
            new Thread(
                () -> {
                  pool.close();
                  worker.run();
                });
    pool = open(builder().threads(1).threadFactory(closing));

    assertThat(resultOf(pool.submit(() -> "ran"))).isEqualTo("ran");
    assertThat(finish(pool).succeeded()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource(
      names = {"TASK", "FAILURE_LISTENER", "UNCAUGHT_HANDLER", "CONTEXT_INSTALL", "LOG_HANDLER"})
  void userCodeOnTheOnlyWorkerCanWaitForANewTask(Site site) {
    reach(site, target -> resultOf(target.submit(NOTHING)));
  }

  private static void useEverything(MillraceExecutor pool) {
    assertThat(pool.stats().pool()).isEqualTo(pool.name());
    assertThat(pool.toString()).isNotEmpty();
    pool.resize(2, 2);
    pool.setQueueCapacity(5);
    pool.setKeepAliveTime(5, SECONDS);
    pool.setRejectedExecutionHandler(new DiscardPolicy());
    pool.submit(NOTHING).cancel(false);
    pool.execute(NOTHING);
    pool.purge();
    pool.shutdown();
  }

  /** Has the action called once from the site, and checks that the pool then ends in good order. */
  private void reach(Site site, Consumer<MillraceExecutor> action) {
    this.action = action;
    pool = poolFor(site);
    Gate gate = pools.gate();
    LogHook hook = new LogHook(pool, site == Site.LOG_HANDLER ? this::callBack : NOTHING);
    try (hook) {
      try {
        provoke(site, gate);
      } catch (RejectedExecutionException stoppedByTheAction) {
        assertThat(pool.isShutdown()).isTrue();
      }
      resultOf(calledBack);
    }
    gate.open();
    PoolStats stats = finish(pool);
    assertThat(List.of(stats.threads(), stats.activeThreads(), stats.queued())).containsOnly(0);
  }

  private MillraceExecutor poolFor(Site site) {
    ExecutorBuilder builder = builder().threads(1).queueCapacity(1);
    return switch (site) {
      case BEFORE_EXECUTE -> hooked(hooks -> hooks.before = task -> callBack());
      case AFTER_EXECUTE -> hooked(hooks -> hooks.after = (task, thrown) -> callBack());
      case TERMINATED -> hooked(hooks -> hooks.atTermination = this::callBack);
      case THREAD_FACTORY ->
          open(builder.threadFactory(worker -> callBackThen(new Thread(worker))));
      case THREAD_START -> open(builder.threadFactory(this::threadCallingBackAtStart));
      case REJECTION_HANDLER -> open(builder.whenFull((task, executor) -> callBack()));
      case FAILURE_LISTENER, TIME_OUT_LISTENER -> open(builder.onFailure(failure -> callBack()));
      case UNCAUGHT_HANDLER ->
          open(builder.threadFactory(Tasks.threadsReportingTo(thrown -> callBack())));
      case CONTEXT_CAPTURE -> open(builder.context(() -> callBackThen(() -> () -> {})));
      case CONTEXT_INSTALL -> open(builder.context(() -> () -> callBackThen(() -> {})));
      case STAGE_OF_A_DROP -> open(builder.whenFull(Overload.discardOldest()));
      case PRIORITY -> open(builder.byPriority());
      default -> open(builder);
    };
  }

  private void provoke(Site site, Gate gate) {
    switch (site) {
      case TASK -> pool.execute(this::callBack);
      case TERMINATED -> pool.shutdown();
      case REJECTION_HANDLER -> numbers(3).forEach(i -> pool.execute(gate));
      case STAGE_OF_A_RESULT -> {
        queueWithStage(gate, NEVER);
        gate.open();
      }
      case STAGE_OF_A_TIME_OUT -> queueWithStage(gate, SOON);
      case STAGE_OF_A_DROP -> {
        queueWithStage(gate, NEVER);
        pool.execute(NOTHING);
      }
      case STAGE_OF_SHUTDOWN_NOW -> {
        queueWithStage(gate, NEVER);
        pool.shutdownNow();
      }
      case TIME_OUT_LISTENER -> pool.supply(gate.thenReturn("ran"), SOON);
      case PRIORITY -> {
        pool.execute(gate);
        pool.execute(new Ranked());
      }
      default -> pool.execute(throwing(boom));
    }
  }

  private void queueWithStage(Gate gate, Duration timeout) {
    pool.execute(gate);
    pool.supply(() -> "ran", timeout).whenComplete((result, failure) -> callBack());
  }

  private MillraceExecutor hooked(Consumer<HookedPool> setUp) {
    HookedPool hooked = pools.manage(new HookedPool(1));
    setUp.accept(hooked);
    return hooked;
  }

  private Thread threadCallingBackAtStart(Runnable worker) {
    return new Thread(worker) {
      @Override
      @SuppressWarnings("UnsynchronizedOverridesSynchronized") // It must hold no lock of its own.
      public void start() {
        callBack();
        super.start();
      }
    };
  }

  private <T> T callBackThen(T result) {
    callBack();
    return result;
  }

  private void callBack() {
    if (armed.getAndSet(false)) {
      calledBack.completeAsync(
          () -> {
            action.accept(pool);
            return null;
          },
          Runnable::run);
    }
  }

  private final class Ranked implements Runnable, Prioritized {
    @Override
    public void run() {}

    @Override
    public int priority() {
      return callBackThen(1);
    }
  }
}
