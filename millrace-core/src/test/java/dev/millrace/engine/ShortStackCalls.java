package dev.millrace.engine;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.task.AsyncExecutor;
import dev.millrace.testing.FullStack;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/**
 * A program that makes pools, and then submits, waits and cancels in every way on each of them. It
 * does so with too little stack for {@code StackGuard.hasRoomToStartSubsystem}, between two marks.
 */
@SuppressWarnings("UnnecessaryLambda") // Linked before the marks, and not between them.
final class ShortStackCalls {
  static final class Begin {}

  static final class End {}

  /** As from {@code runAsync}, which would itself initialize {@code CompletableFuture}. */
  private static final class StageTask
      implements Runnable, CompletableFuture.AsynchronousCompletionTask {
    @Override
    public void run() {}
  }

  private static final Duration BRIEF = Duration.ofMillis(1);

  private final List<Callable<?>> calls = new ArrayList<>();
  private final Runnable nothing = () -> {};
  private final Callable<Integer> one = () -> 1;
  private final Function<Integer, Integer> same = n -> n;

  public static void main(String[] arguments) throws Exception {
    ShortStackCalls program = new ShortStackCalls();
    program.addPools();
    Runnable all = program::makeCalls;
    int spare = 0;
    while (FullStack.run(spare, StackGuard::checkForPoolChange) != null) {
      spare += 100;
    }
    Throwable thrown = FullStack.run(2 * spare, all);
    if (thrown != null) {
      thrown.printStackTrace();
    }
    Runtime.getRuntime().halt(thrown == null ? 0 : 1);
  }

  private void addPools() {
    for (Overload policy :
        List.of(
            Overload.reject(),
            Overload.block(BRIEF),
            Overload.callerRuns(),
            Overload.discard(),
            Overload.discardOldest(),
            Overload.fallback(Runnable::run))) {
      MillraceExecutor full = builder().threads(1).queueCapacity(1).whenFull(policy).build();
      calls.add(() -> full.submit(() -> new CountDownLatch(1).await(1, HOURS)));
      addSubmissions(full, full);
      addSubmissions(full.lane("lane"), full.lane("lane"));
    }
    for (MillraceExecutor pool :
        List.of(
            builder().build(),
            builder().threads(1).byPriority().maxQueueDelay(Duration.ofHours(1)).build(),
            builder().threads(1).queueTimeout(BRIEF).runTimeout(Duration.ofHours(1)).build(),
            builder().context(ContextPropagator.of(new ThreadLocal<>())).build(),
            new MillraceExecutor(1, 1, 0, HOURS, new LinkedBlockingQueue<>()))) {
      addSubmissions(pool, pool);
      var limited = pool.lane("limited", lane -> lane.maxConcurrency(1).maxRate(10_000));
      addSubmissions(limited, limited);
      var keyed = pool.<String>keyed("keyed");
      calls.add(() -> keyed.submit("key", one).get());
      calls.add(() -> pool.submit(one).get());
      calls.add(() -> pool.supply(one).thenApply(same).join());
      calls.add(() -> pool.invokeAny(List.of(one, one)));
    }
    MillraceExecutor bulk = Pools.fixed("bulk", 1);
    calls.add(() -> bulk.map(List.of(1, 2), same).iterator().next());
    for (MillraceScheduler pool : List.of(Pools.scheduled("timers", 1), new MillraceScheduler(1))) {
      addSubmissions(pool, pool);
      calls.add(() -> pool.schedule(one, 1, MILLISECONDS).get());
      calls.add(() -> pool.scheduleAtFixedRate(nothing, 1, 1, HOURS).cancel(true));
      calls.add(() -> pool.repeat("job", BRIEF, BRIEF, nothing));
    }
  }

  private static ExecutorBuilder builder() {
    return MillraceExecutor.builder("short");
  }

  private void addSubmissions(ExecutorService pool, AsyncExecutor async) {
    calls.add(() -> execute(pool, nothing));
    calls.add(() -> execute(pool, new StageTask()));
    calls.add(() -> waitAndCancel(pool.submit(one)));
    calls.add(() -> waitAndCancel(async.supply(one)));
    calls.add(() -> waitAndCancel(async.supply(one, BRIEF)));
    calls.add(() -> pool.invokeAll(List.of(one, one), 1, MILLISECONDS));
  }

  private static Object execute(ExecutorService pool, Runnable task) {
    pool.execute(task);
    return task;
  }

  private static Object waitAndCancel(Future<?> future) throws Exception {
    try {
      return future.get(1, MILLISECONDS);
    } finally {
      future.cancel(true);
    }
  }

  private void makeCalls() {
    if (StackGuard.hasRoomToStartSubsystem()) {
      throw new AssertionError("The stack is not short");
    }
    var unusedBegin = new Begin();
    for (Callable<?> call : calls) {
      try {
        call.call();
      } catch (RejectedExecutionException
          | TimeoutException
          | CancellationException
          | ExecutionException expected) {
        // Some pools are full, and some time limits are short.
      } catch (Exception unexpected) {
        if (!(unexpected.getCause() instanceof TimeoutException)) {
          throw new AssertionError(unexpected);
        }
      }
    }
    var unusedEnd = new End();
  }
}
