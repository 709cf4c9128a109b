package dev.millrace.bench.interfaces;

import static dev.millrace.bench.interfaces.JdkPools.CPUS;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.bench.interfaces.Contender.Workload;
import dev.millrace.bench.pool.Contenders;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * The rows for keys, lanes and {@code maxQueueDelay}, beside other libraries.
 *
 * <p>Every fork loads this class, also on a build without lanes and without the libraries. So no
 * lambda that is created as it loads may have one of their types in its signature.
 */
final class LaneRows {
  private static final int LIMIT = 4;
  private static final Duration MAX_QUEUE_DELAY = Duration.ofMillis(100);

  /** A library runs on each of these, with a thread for each CPU. */
  private static final List<Backing> POOLS =
      List.of(new Backing("a fixed pool", "jdk-linked"), new Backing("ForkJoinPool", "forkjoin"));

  private static final Backing JBOSS_POOL = new Backing("its own pool", "jboss");

  static final List<Row> ALL =
      List.of(
          keys(1),
          keys(100),
          keys(100_000),
          limited("lane", Tasks::execute, Tasks::execute),
          limited(
              "lane-supply",
              (lane, size) ->
                  Futures.getEach(lane, size, (same, i) -> ((Lane) same).supply(() -> i)),
              (peer, size) -> Futures.getEach(peer, size, (same, i) -> supplyAsync(() -> i, same))),
          Row.row(
                  "max-queue-delay",
                  Rows.SMALL_AND_LARGE,
                  () -> Rows.builder().maxQueueDelay(MAX_QUEUE_DELAY).build(),
                  Tasks::execute)
              .besideFixedPool(Tasks::execute));

  private LaneRows() {}

  private static Row keys(int count) {
    List<Contender> contenders = new ArrayList<>();
    contenders.add(byKey(Row.MILLRACE, count, () -> View.of(Rows.defaultPool(), LaneRows::keyed)));
    for (Backing pool : POOLS) {
      contenders.add(byKey(pool.title("Guava"), count, pool.under(on -> Peers.guavaByKey(on))));
      contenders.add(
          byKey(pool.title("Threadly"), count, pool.under(on -> Peers.threadlyByKey(on))));
    }
    contenders.add(byKey("hashing onto a thread per CPU", count, () -> Peers.hashing(CPUS)));
    return new Row("keys-" + count, Rows.SMALL_AND_LARGE, contenders);
  }

  private static Row limited(String name, Workload<Executor> ours, Workload<Executor> theirs) {
    Function<Executor, Executor> jboss = pool -> Peers.jbossLimit(pool, LIMIT);
    Function<Executor, Executor> threadly = pool -> Peers.threadlyLimit(pool, LIMIT);
    List<Contender> contenders = new ArrayList<>();
    contenders.add(through(Row.MILLRACE, () -> View.of(Rows.defaultPool(), LaneRows::lane), ours));
    contenders.add(through(JBOSS_POOL.title("JBoss"), JBOSS_POOL.under(jboss), theirs));
    for (Backing pool : POOLS) {
      contenders.add(through(pool.title("JBoss"), pool.under(jboss), theirs));
      contenders.add(through(pool.title("Threadly"), pool.under(threadly), theirs));
    }
    return new Row(name, Rows.SMALL_AND_LARGE, contenders);
  }

  private static BiConsumer<Integer, Runnable> keyed(MillraceExecutor pool) {
    KeyedExecutor<Integer> keyed = pool.keyed("keys");
    return keyed::execute;
  }

  private static Executor lane(MillraceExecutor pool) {
    return pool.lane("lane", lane -> lane.maxConcurrency(LIMIT));
  }

  private static Contender byKey(
      String title, int count, Callable<View<BiConsumer<Integer, Runnable>>> open) {
    return through(title, () -> open.call().map(keyed -> new Keys(count, keyed)), Keys::execute);
  }

  private static <T> Contender through(String title, Callable<View<T>> open, Workload<T> workload) {
    return Contender.of(title, open, (view, size) -> workload.run(view.front(), size));
  }

  /** A pool for a library to run on, by its name in {@link Contenders}. */
  private record Backing(String description, String name) {
    String title(String library) {
      return library + " on " + description;
    }

    <T> Callable<View<T>> under(Function<Executor, T> library) {
      return () -> {
        ExecutorService pool = Contenders.open(name, CPUS, Integer.MAX_VALUE);
        return View.of(pool, library);
      };
    }
  }
}
