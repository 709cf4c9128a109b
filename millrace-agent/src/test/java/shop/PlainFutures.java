package shop;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.runAsync;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.spi.CurrentTask;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.TaskFailure;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/**
 * An application whose Millrace pools run the tasks of plain futures. Each public instance method
 * is a case.
 */
public final class PlainFutures {
  private static final Duration LIMIT = Duration.ofSeconds(60);
  private static final Logger LOG = Logger.getLogger("dev.millrace");

  private final List<LogRecord> logged = new CopyOnWriteArrayList<>();
  private final List<TaskFailure> heard = new CopyOnWriteArrayList<>();
  private final RuntimeException failure = new IllegalStateException("planned");
  private final Semaphore started = new Semaphore(0);
  private final CountDownLatch gate = new CountDownLatch(1);

  public static List<Method> cases() {
    return List.of(PlainFutures.class.getDeclaredMethods()).stream()
        .filter(method -> method.getModifiers() == Modifier.PUBLIC)
        .toList();
  }

  /** Returns how many cases have passed. It throws at the first that fails. */
  static int runAll() throws ReflectiveOperationException {
    int passed = 0;
    for (Method method : cases()) {
      PlainFutures fixture = new PlainFutures();
      LOG.setFilter(record -> isFromOurPools() && !fixture.logged.add(record));
      method.invoke(fixture);
      passed++;
      fixture.gate.countDown();
    }
    LOG.setFilter(null);
    return passed;
  }

  /** The agent's copy of Millrace has the same logger, and raises alarms about these pools. */
  private static boolean isFromOurPools() {
    return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
        .walk(
            frames ->
                frames
                    .map(StackWalker.StackFrame::getDeclaringClass)
                    .filter(type -> type.getName().startsWith("dev.millrace."))
                    .findFirst())
        .filter(type -> type.getClassLoader() == Pools.class.getClassLoader())
        .isPresent();
  }

  public void everySortOfPoolCountsFailuresAndTellsItsObservers() throws Exception {
    List<ManagedPool> pools = new ArrayList<>();
    pools.add(single().build());
    pools.add(MillraceExecutor.builder("sizing").autoSize(1, 4).build());
    pools.add(single().context(ContextPropagator.of(new ThreadLocal<String>())).build());
    pools.add(constructed());
    pools.add(Pools.scheduled("timers", 1));
    pools.add(new MillraceScheduler(1));
    if (Runtime.version().feature() >= 21) {
      pools.add(single().virtualThreads().build());
    }
    for (ManagedPool pool : pools) {
      heard.clear();
      pool.observe(
          new PoolObserver() {
            @Override
            public void taskFailed(TaskFailure failed) {
              heard.add(failed);
            }
          });
      supplyAsync(this::fail, pool);
      runAsync(this::fail, pool);
      new CompletableFuture<>().completeAsync(this::fail, pool);
      completedFuture(1).thenApplyAsync(one -> fail(), pool);
      completedFuture(1).whenCompleteAsync((one, none) -> fail(), pool);
      supplyAsync(() -> null, pool);
      pool.awaitIdle(LIMIT);

      assertThat(pool.stats().failed()).as(pool.name()).isEqualTo(5);
      assertThat(pool.stats().succeeded()).isOne();
      assertThat(heard).hasSize(5).allMatch(each -> each.cause() == failure);
      assertThat(pool.kinds().stream().mapToLong(KindStats::failed).sum()).isEqualTo(5);
      pool.shutdownGracefully(LIMIT);
    }
  }

  public void laneCountsAFailureAndTheListenerReplacesTheLog() throws Exception {
    try (var pool = single().onFailure(heard::add).build()) {
      supplyAsync(this::fail, pool.lane("partner"));
      pool.awaitIdle(LIMIT);
      assertThat(pool.lanes().get(0).failed()).isOne();
    }
    assertThat(heard).singleElement().returns(failure, TaskFailure::cause);
    assertThat(logged).map(LogRecord::getMessage).isEmpty();
  }

  public void failureThatNobodyCollectsIsLogged() {
    List<Consumer<CompletableFuture<Object>>> notCollecting =
        List.of(
            CompletableFuture::isCompletedExceptionally,
            future -> future.thenApply(Function.identity()),
            future -> future.orTimeout(1000, SECONDS));
    for (var use : notCollecting) {
      logged.clear();
      try (var pool = single().build()) {
        use.accept(supplyAsync(this::fail, pool));
      }
      assertThat(logged).singleElement().returns(failure, LogRecord::getThrown);
    }
  }

  public void failureThatIsCollectedAfterTheRunIsNotLogged() throws Exception {
    List<Consumer<CompletableFuture<Object>>> ways = new ArrayList<>(handlers());
    ways.add(future -> assertThatThrownBy(future::join));
    ways.add(future -> assertThatThrownBy(future::get));
    ways.add(future -> assertThatThrownBy(() -> future.get(1, SECONDS)));
    ways.add(future -> assertThatThrownBy(() -> future.getNow(0)));
    ways.add(future -> assertThatThrownBy(CompletableFuture.allOf(future)::join));
    if (Runtime.version().feature() >= 19) {
      ways.add(PlainFutures::exceptionNow);
    }
    try (var pool = single().build()) {
      for (var way : ways) {
        CompletableFuture<Object> future = supplyAsync(this::fail, pool);
        pool.awaitIdle(LIMIT);
        way.accept(future);
      }
      assertThat(pool.stats().failed()).isEqualTo(ways.size());
    }
    assertThat(logged).map(LogRecord::getMessage).isEmpty();
  }

  public void failureThatAHandlerAwaitsIsNotLogged() throws Exception {
    try (var pool = single().build()) {
      occupy(pool);
      handlers().forEach(handler -> handler.accept(supplyAsync(this::fail, pool)));
      gate.countDown();
      pool.awaitIdle(LIMIT);
      assertThat(pool.stats().failed()).isEqualTo(handlers().size());
    }
    assertThat(logged).map(LogRecord::getMessage).isEmpty();
  }

  public void floodOfCollectedFailuresLeavesNoCountInTheLog() throws Exception {
    try (var pool = single().build()) {
      List<CompletableFuture<Object>> futures = new ArrayList<>();
      for (int i = 0; i < 400; i++) {
        futures.add(supplyAsync(this::fail, pool));
      }
      pool.awaitIdle(LIMIT);
      futures.forEach(future -> future.exceptionally(thrown -> 0));
      assertThat(pool.stats().failed()).isEqualTo(400);
    }
    assertThat(logged).map(LogRecord::getMessage).isEmpty();
  }

  public void failureCountsOnlyForTheTaskThatThrewIt() throws Exception {
    try (var pool = single().onFailure(heard::add).build()) {
      CompletableFuture<Object> first = supplyAsync(this::fail, pool);
      first.whenCompleteAsync((none, thrown) -> {}, pool);
      first.completeAsync(this::fail, pool);
      pool.awaitIdle(LIMIT);
      assertThat(pool.stats().failed()).isOne();
      assertThat(pool.stats().succeeded()).isEqualTo(2);
    }
    assertThat(heard).hasSize(1);
  }

  public void failureOfAStageOfSupplyIsReportedOnce() {
    try (var pool = single().onFailure(heard::add).build()) {
      CountDownLatch ran = new CountDownLatch(1);
      pool.supply(() -> 1).thenRunAsync(() -> failAfter(ran::countDown), pool);
      await(ran);
    }
    assertThat(heard).hasSize(1);
  }

  public void futureThatOthersCompleteIsNotTheTasksFailure() throws Exception {
    try (var pool = single().onFailure(heard::add).build()) {
      CompletableFuture<Object> running = supplyAsync(() -> failAfter(this::block), pool);
      started.acquire();
      running.completeExceptionally(new CompletionException(new TimeoutException()));
      supplyAsync(this::fail, pool).completeExceptionally(new TimeoutException());
      supplyAsync(this::fail, pool).cancel(true);
      gate.countDown();
      pool.awaitIdle(LIMIT);

      assertThat(pool.stats().succeeded()).isEqualTo(2);
      assertThat(pool.stats().cancelled()).isOne();
    }
    assertThat(heard).isEmpty();
  }

  public void runTimeoutIsTheOnlyFailureOfItsTask() throws Exception {
    Duration brief = Duration.ofMillis(20);
    var timers = MillraceScheduler.builder("timers").runTimeout(brief).onFailure(heard::add);
    for (ManagedPool pool :
        List.of(single().runTimeout(brief).onFailure(heard::add).build(), timers.build())) {
      heard.clear();
      supplyAsync(() -> failAfter(this::block), pool);
      pool.awaitIdle(LIMIT);
      assertThat(heard).singleElement().returns(TaskFailure.Kind.RUN_TIMEOUT, TaskFailure::kind);
      pool.shutdownGracefully(LIMIT);
    }
  }

  public void failureInTheCallerOrInAFallbackPoolIsReported() throws Exception {
    ContextPropagator context = ContextPropagator.of(new ThreadLocal<String>());
    try (var other = single().onFailure(heard::add).build()) {
      for (Overload policy : List.of(Overload.callerRuns(), Overload.fallback(other))) {
        var pool =
            single()
                .queueCapacity(0)
                .whenFull(policy)
                .context(context)
                .onFailure(heard::add)
                .build();
        occupy(pool);
        supplyAsync(this::fail, pool);
        pool.shutdownNow();
      }
    }
    assertThat(heard).hasSize(2).allMatch(each -> each.cause() == failure);
  }

  @SuppressWarnings("try") // The scope is there to be closed.
  public void poolSeesThroughAWrapperThatAFrameworkHasDeclared() throws Exception {
    try (var pool = single().onFailure(heard::add).build()) {
      Executor decorating =
          task -> {
            try (var scope = CurrentTask.submitFor(task, null)) {
              pool.execute(() -> task.run());
            }
          };
      supplyAsync(this::fail, decorating);
      occupy(pool);
      CompletableFuture<Object> queued = supplyAsync(this::fail, decorating);
      pool.shutdownNow();
      assertThat(queued).isCancelled();
    }
    assertThat(heard).hasSize(1);
  }

  public void buildersPoolCancelsTheFuturesOfTasksThatItTakesOut() throws Exception {
    List<Consumer<ManagedPool>> ways =
        List.of(
            ManagedPool::shutdownNow,
            pool -> pool.shutdownGracefully(Duration.ZERO),
            pool -> ((ThreadPoolExecutor) pool).getQueue().clear());
    for (var way : ways) {
      for (ManagedPool pool :
          List.of(single().build(), MillraceScheduler.builder("timers").threads(1, 1).build())) {
        occupy(pool);
        List<Future<?>> queued =
            List.of(
                supplyAsync(this::fail, pool),
                runAsync(this::fail, pool),
                completedFuture(1).thenRunAsync(this::fail, pool));
        way.accept(pool);
        assertThat(queued).as(pool.name()).allMatch(Future::isCancelled);
        pool.shutdownNow();
      }
    }
    assertThat(logged).map(LogRecord::getMessage).isEmpty();
  }

  public void lanesShutdownNowCancelsOnlyItsOwnFutures() throws Exception {
    try (var pool = single().build()) {
      occupy(pool);
      CompletableFuture<Integer> inLane = supplyAsync(() -> 1, pool.lane("partner"));
      CompletableFuture<Integer> other = supplyAsync(() -> 2, pool);
      pool.lane("partner").shutdownNow();
      gate.countDown();
      assertThat(inLane).isCancelled();
      assertThat(other.join()).isEqualTo(2);
    }
  }

  public void constructorsPoolHandsTheTaskOverWithItsFuturePending() throws Exception {
    for (ManagedPool pool : List.of(constructed(), new MillraceScheduler(1))) {
      occupy(pool);
      CompletableFuture<Integer> queued = supplyAsync(() -> 1, pool);
      assertThat(pool.shutdownNow()).hasSize(1);
      assertThat(queued).isNotDone();
    }
  }

  public void droppedTaskHasItsFutureCancelled() throws Exception {
    var pool =
        new MillraceExecutor(
            1, 1, 0, SECONDS, new ArrayBlockingQueue<>(1), new ThreadPoolExecutor.DiscardPolicy());
    occupy(pool);
    CompletableFuture<Integer> queued = supplyAsync(() -> 1, pool);
    assertThat(supplyAsync(() -> 2, pool)).isCancelled();
    Thread.currentThread().interrupt();
    pool.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(queued).isCancelled();
    assertThat(logged).hasSize(2).allMatch(each -> each.getMessage().contains("cancelled its"));
  }

  public void discardStillRefusesSuchATask() throws Exception {
    var pool = single().queueCapacity(0).whenFull(Overload.discard()).build();
    occupy(pool);
    assertThatThrownBy(() -> supplyAsync(() -> 1, pool))
        .isInstanceOf(RejectedExecutionException.class);
    pool.shutdownNow();
  }

  public void futureFailsIfAHookKeepsItsTaskFromStarting() {
    try (var pool =
        new MillraceExecutor(single().onFailure(heard::add)) {
          @Override
          protected void beforeExecute(Thread thread, Runnable task) {
            fail();
          }
        }) {
      assertThatThrownBy(() -> supplyAsync(() -> 1, pool).get(60, SECONDS))
          .cause()
          .isSameAs(failure);
    }
    assertThat(heard).hasSize(1);
  }

  private static List<Consumer<CompletableFuture<Object>>> handlers() {
    return List.of(
        future -> future.exceptionally(thrown -> 0),
        future -> future.exceptionallyAsync(thrown -> 0, Runnable::run),
        future -> future.exceptionallyCompose(thrown -> completedFuture(0)),
        future -> future.handle((none, thrown) -> 0),
        future -> future.whenComplete((none, thrown) -> {}),
        future -> future.thenApply(Function.identity()).exceptionally(thrown -> 0));
  }

  private static void exceptionNow(Future<?> future) {
    try {
      Future.class.getMethod("exceptionNow").invoke(future);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Java 19 has it", e);
    }
  }

  private static ExecutorBuilder single() {
    return MillraceExecutor.builder("single").threads(1);
  }

  private static MillraceExecutor constructed() {
    return new MillraceExecutor(1, 1, 0, SECONDS, new LinkedBlockingQueue<>());
  }

  private Object fail() {
    throw failure;
  }

  private Object failAfter(Runnable step) {
    step.run();
    throw failure;
  }

  private void occupy(Executor pool) throws InterruptedException {
    pool.execute(this::block);
    started.acquire();
  }

  /** Waits for the gate or an interrupt. */
  private void block() {
    started.release();
    await(gate);
  }

  private static void await(CountDownLatch latch) {
    try {
      latch.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
