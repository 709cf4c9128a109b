package dev.millrace.bench.interfaces;

import static dev.millrace.bench.interfaces.JdkPools.CPUS;
import static dev.millrace.bench.interfaces.Row.row;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.bench.interfaces.Contender.Workload;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.queue.WorkQueue;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The rows of the report. They use Millrace's public API only, so they run on any build of it. */
final class Rows {
  private static final String NAME = "bench";
  static final List<Integer> SMALL_AND_LARGE = List.of(10, 2_000);

  /** Half of a tree's tasks wait, and in a cached pool each of those holds a thread. */
  private static final List<Integer> TREES = List.of(15, 255);

  private static final int DEFAULT_CAPACITY = 10_000;
  private static final int DEFAULT_MAX_THREADS = 256;
  private static final int SHORT_QUEUE = 16;
  private static final int PIPE_CAPACITY = 1_024;

  /** Never reached: the rows measure what it costs to have a time-out. */
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** The rows that need nothing but the core and the JDK. */
  static final List<Row> BESIDE_THE_JDK =
      Stream.of(pools(), futures(), bulkCalls(), options(), nestedTasks(), lifecycle(), others())
          .flatMap(List::stream)
          .toList();

  private Rows() {}

  static List<String> names() {
    return all().map(Row::name).toList();
  }

  static Row named(String name) {
    return all().filter(row -> row.name().equals(name)).findFirst().orElseThrow();
  }

  private static Stream<Row> all() {
    return Stream.of(BESIDE_THE_JDK, LaneRows.ALL, VirtualRows.ALL).flatMap(List::stream);
  }

  private static List<Row> pools() {
    return List.of(
        sameCalls("builder", SMALL_AND_LARGE, Rows::defaultPool, Tasks::execute),
        constructor("linked", LinkedBlockingQueue::new),
        constructor("array", () -> new ArrayBlockingQueue<>(DEFAULT_CAPACITY)),
        row(
                "synchronous",
                SMALL_AND_LARGE,
                () ->
                    new MillraceExecutor(
                        0, Integer.MAX_VALUE, 60, SECONDS, new SynchronousQueue<>()),
                Tasks::execute)
            .beside("cached pool", Executors::newCachedThreadPool, Tasks::execute),
        row(
                "cached",
                SMALL_AND_LARGE,
                () -> Pools.cached(NAME, DEFAULT_MAX_THREADS),
                Tasks::execute)
            .beside("cached pool", Executors::newCachedThreadPool, Tasks::execute));
  }

  private static List<Row> futures() {
    return List.of(
        sameCalls("submit", SMALL_AND_LARGE, Rows::defaultPool, Futures::submit),
        sameCalls("supply-async", SMALL_AND_LARGE, Rows::defaultPool, Futures::allOf),
        supply(
            "supply", (pool, i) -> pool.supply(() -> i), (pool, i) -> supplyAsync(() -> i, pool)),
        supply(
            "supply-chained",
            (pool, i) -> Futures.chain(pool.supply(() -> i), pool),
            (pool, i) -> Futures.chain(supplyAsync(() -> i, pool), pool)),
        supply(
            "supply-timeout",
            (pool, i) -> pool.supply(() -> i, TIMEOUT),
            (pool, i) -> supplyAsync(() -> i, pool).orTimeout(TIMEOUT.toSeconds(), SECONDS)),
        sameCalls(
            "completion-service", SMALL_AND_LARGE, Rows::defaultPool, Futures::completionService));
  }

  private static List<Row> bulkCalls() {
    return List.of(
        sameCalls("invoke-all", List.of(5, 1_000), Rows::defaultPool, Futures::invokeAll),
        sameCalls("invoke-any", List.of(5, 100), Rows::defaultPool, Futures::invokeAny),
        row("for-each", List.of(100, Items.MAX), Rows::defaultPool, Items::forEach)
            .beside(
                "parallel stream",
                ForkJoinPool::commonPool,
                (unused, size) -> Items.parallelStream(size)),
        row("map", List.of(100, Items.MAX), Rows::defaultPool, Items::map)
            .beside(
                "parallel stream",
                ForkJoinPool::commonPool,
                (unused, size) -> Items.orderedParallelStream(size)),
        row("map-lazy", List.of(100, Items.MAX), Rows::defaultPool, Items::mapLazy)
            .beside(
                "parallel stream",
                ForkJoinPool::commonPool,
                (unused, size) -> Items.lazyParallelStream(size)),
        row("map-waiting", List.of(100, 2_000), Rows::defaultPool, Items::mapWaiting)
            .beside(
                "256 threads",
                () -> Executors.newFixedThreadPool(DEFAULT_MAX_THREADS),
                Items::submitWaiting));
  }

  private static List<Row> options() {
    return List.of(
        row(
                "context",
                SMALL_AND_LARGE,
                () -> builder().context(ContextPropagator.of(Tasks.CONTEXT)).build(),
                Tasks::readContext)
            .besideFixedPool(
                (pool, size) -> Tasks.readContext(JdkPools.propagating(Tasks.CONTEXT, pool), size)),
        sameCalls(
            "run-timeout",
            SMALL_AND_LARGE,
            () -> builder().runTimeout(TIMEOUT).build(),
            Futures::submit),
        sameCalls(
            "queue-timeout",
            SMALL_AND_LARGE,
            () -> builder().queueTimeout(TIMEOUT).build(),
            Futures::submit),
        row("priority", SMALL_AND_LARGE, () -> builder().byPriority().build(), Tasks::prioritized)
            .beside(
                "priority queue",
                () -> JdkPools.fixedOn(new PriorityBlockingQueue<>()),
                Tasks::prioritized),
        row(
                "block",
                List.of(100, 2_000),
                () ->
                    builder()
                        .threads(CPUS)
                        .queueCapacity(SHORT_QUEUE)
                        .whenFull(Overload.block())
                        .build(),
                Tasks::execute)
            .beside(
                "array queue",
                () -> JdkPools.blockingOn(new ArrayBlockingQueue<>(SHORT_QUEUE)),
                Tasks::execute)
            .beside(
                "linked queue",
                () -> JdkPools.blockingOn(new LinkedBlockingQueue<>(SHORT_QUEUE)),
                Tasks::execute),
        row(
                "rejection",
                List.of(100),
                () -> Tasks.fill(builder().threads(1).queueCapacity(1).build()),
                Tasks::rejected)
            .beside(
                "fixed pool",
                () ->
                    Tasks.fill(
                        new ThreadPoolExecutor(1, 1, 0, SECONDS, new ArrayBlockingQueue<>(1))),
                Tasks::rejected));
  }

  private static List<Row> nestedTasks() {
    return List.of(
        row("nested", TREES, Rows::defaultPool, Futures::tree)
            .beside("cached pool", Executors::newCachedThreadPool, Futures::tree),
        row("nested-fixed", TREES, () -> Pools.fixed(NAME, CPUS), Futures::tree)
            .beside("cached pool", Executors::newCachedThreadPool, Futures::tree),
        sameCalls("fan-out", SMALL_AND_LARGE, Rows::defaultPool, Tasks::fanOut));
  }

  private static List<Row> lifecycle() {
    Callable<ExecutorService> millrace = Rows::defaultPool;
    Callable<ExecutorService> jdk = JdkPools::fixed;
    return List.of(
        row("lifecycle", List.of(1), () -> millrace, Futures::useOnce)
            .beside("fixed pool", () -> jdk, Futures::useOnce),
        FirstPool.row());
  }

  private static List<Row> others() {
    return List.of(
        scheduler("scheduler-execute", Tasks::execute),
        scheduler("periodic", Tasks::periodic),
        row(
                "work-queue",
                SMALL_AND_LARGE,
                () -> new Pipe(new WorkQueue<>(PIPE_CAPACITY)),
                Pipe::pass)
            .beside(
                "array queue", () -> new Pipe(new ArrayBlockingQueue<>(PIPE_CAPACITY)), Pipe::pass)
            .beside(
                "linked queue",
                () -> new Pipe(new LinkedBlockingQueue<>(PIPE_CAPACITY)),
                Pipe::pass));
  }

  /** The same calls on the given pool and on the JDK's fixed pool. */
  private static Row sameCalls(
      String name,
      List<Integer> batchSizes,
      Callable<ExecutorService> newPool,
      Workload<ExecutorService> workload) {
    return row(name, batchSizes, newPool, workload).besideFixedPool(workload);
  }

  /** The same arguments to Millrace's constructor and to the JDK's. */
  private static Row constructor(String name, Supplier<BlockingQueue<Runnable>> queue) {
    return row(
            name,
            SMALL_AND_LARGE,
            () -> new MillraceExecutor(CPUS, CPUS, 0, SECONDS, queue.get()),
            Tasks::execute)
        .beside("same queue", () -> JdkPools.fixedOn(queue.get()), Tasks::execute);
  }

  private static Row supply(
      String name, Futures.Start<MillraceExecutor> millrace, Futures.Start<ExecutorService> jdk) {
    return row(
            name,
            SMALL_AND_LARGE,
            Rows::defaultPool,
            (pool, size) -> Futures.getEach(pool, size, millrace))
        .besideFixedPool((pool, size) -> Futures.getEach(pool, size, jdk));
  }

  private static Row scheduler(String name, Workload<ScheduledExecutorService> workload) {
    return row(name, SMALL_AND_LARGE, () -> MillraceScheduler.builder(NAME).build(), workload)
        .beside("one thread", () -> Executors.newScheduledThreadPool(1), workload)
        .beside("a thread per CPU", () -> Executors.newScheduledThreadPool(CPUS), workload);
  }

  static ExecutorBuilder builder() {
    return MillraceExecutor.builder(NAME);
  }

  static MillraceExecutor defaultPool() {
    return builder().build();
  }
}
