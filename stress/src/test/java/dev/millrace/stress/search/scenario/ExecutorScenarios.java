package dev.millrace.stress.search.scenario;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stress.search.round.Allowed;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Single tasks against shutdown, cancellation and deadlines. */
final class ExecutorScenarios {
  private ExecutorScenarios() {}

  static void shutdown(Round round, Choices choices) {
    ExecutorBuilder builder = Client.smallPool(choices);
    Client client = new Client(round, (choices.oneIn(5) ? builder.byPriority() : builder).build());
    if (choices.oneIn(2)) {
      client.pool.prestartAllCoreThreads();
    }
    if (choices.oneIn(4)) {
      stopEndlessTasks(round, choices, client);
      return;
    }
    client.forkSubmitters(choices);
    for (int i = choices.oneOf(1, 1, 2); i > 0; i--) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    }
  }

  /** These tasks end only by an interrupt, so the pool hangs if {@code shutdownNow} misses one. */
  private static void stopEndlessTasks(Round round, Choices choices, Client client) {
    for (int i = choices.between(1, 3); i > 0; i--) {
      Task endless = client.ledger.task(choices, own -> new CountDownLatch(1).await());
      round.fork("submitter-" + i, choices, own -> client.offer(own, endless));
    }
    round.pause(choices);
    round.pause(choices);
    client.ledger.stop(client.pool::shutdownNow);
  }

  static void cancel(Round round, Choices choices) throws InterruptedException {
    ExecutorBuilder builder = Client.builder(choices).threads(choices.oneOf(1, 1, 2));
    Client client = new Client(round, (choices.oneIn(5) ? builder.byPriority() : builder).build());
    if (choices.oneIn(4)) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    }
    for (int i = choices.between(1, 3); i > 0; i--) {
      if (choices.oneIn(2)) {
        cancelAtAnyTime(round, choices, client);
      } else {
        cancelAsItEnds(round, choices, client);
      }
    }
  }

  private static void cancelAtAnyTime(Round round, Choices choices, Client client) {
    Task victim = client.offerWithFuture(choices, client.ledger.task(choices));
    Task plain = client.execute(client.ledger.task(choices));
    for (int i = choices.between(1, 2); i > 0; i--) {
      round.fork(
          "canceller",
          choices,
          own -> {
            round.pause(own);
            victim.cancel(own.oneIn(2));
            if (own.oneIn(3)) {
              client.ledger.remove(plain);
            } else if (own.oneIn(3)) {
              client.pool.purge();
            }
          });
    }
    round.fork("waiter", choices, own -> victim.await());
  }

  /** The next task lasts until {@code cancel} has returned, and so shows a late interrupt. */
  private static void cancelAsItEnds(Round round, Choices choices, Client client)
      throws InterruptedException {
    Semaphore started = new Semaphore(0);
    Semaphore cancelling = new Semaphore(0);
    Semaphore cancelled = new Semaphore(0);
    Task victim =
        client.ledger.task(
            choices,
            own -> {
              started.release();
              cancelling.acquire();
              round.pause(own);
            });
    client.offerWithFuture(choices, victim);
    client.offer(choices, client.ledger.task(choices, own -> cancelled.acquire()));
    started.tryAcquire(20, TimeUnit.MILLISECONDS); // After a shutdown it may never start.
    cancelling.release();
    victim.cancel(true);
    cancelled.release();
  }

  static void timeouts(Round round, Choices choices) throws InterruptedException {
    if (choices.oneIn(4)) {
      timeoutsWhileStuck(round, choices);
      return;
    }
    ExecutorBuilder builder = Client.smallPool(choices);
    Duration timeout = choices.micros(50, 3_000);
    int kind = choices.between(1, 4);
    if (kind == 1 || kind == 3) {
      builder.queueTimeout(timeout);
    }
    if (kind == 2 || kind == 3) {
      builder.runTimeout(timeout);
    }
    Client client = new Client(round, builder.build());
    client.ledger.allow(kind == 1 ? Allowed.QUEUE_TIMEOUT : Allowed.RUN_TIMEOUT);
    client.forkSubmitters(choices);
    if (choices.oneIn(3)) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    }
    for (int i = kind == 4 ? 3 : 0; i > 0; i--) {
      Task task = client.ledger.task(choices);
      client.ledger.offer(task, () -> client.pool.supply(task, timeout));
      round.pause(choices);
    }
  }

  /** Futures fail on time although the only worker is stuck, and ignores its interrupt. */
  private static void timeoutsWhileStuck(Round round, Choices choices) throws InterruptedException {
    Duration timeout = choices.micros(50, 3_000);
    ExecutorBuilder builder = Client.builder(choices).threads(1);
    Client client = new Client(round, builder.queueTimeout(timeout).runTimeout(timeout).build());
    client.ledger.allow(Allowed.RUN_TIMEOUT);
    Semaphore release = new Semaphore(0);
    client.offerWithFuture(
        choices, client.ledger.task(choices, own -> release.acquireUninterruptibly()));
    for (int i = choices.between(1, 3); i > 0; i--) {
      round.pause(choices);
      client.offerWithFuture(choices, client.ledger.task(choices));
    }
    client.ledger.awaitAll();
    release.release();
  }

  static void constructor(Round round, Choices choices) {
    BlockingQueue<Runnable> queue =
        choices.<BlockingQueue<Runnable>>oneOf(
            new LinkedBlockingQueue<>(),
            new LinkedTransferQueue<>(),
            new ArrayBlockingQueue<>(choices.between(1, 2)),
            new SynchronousQueue<>(),
            new WorkQueue<>(choices.between(0, 2)));
    RejectedExecutionHandler handler =
        choices.oneOf(
            new ThreadPoolExecutor.AbortPolicy(),
            new ThreadPoolExecutor.AbortPolicy(),
            new ThreadPoolExecutor.CallerRunsPolicy(),
            new ThreadPoolExecutor.DiscardPolicy(),
            new ThreadPoolExecutor.DiscardOldestPolicy());
    int max = choices.between(1, 3);
    MillraceExecutor pool =
        new MillraceExecutor(
            choices.between(0, max),
            max,
            choices.micros(20, 2_000).toNanos(),
            TimeUnit.NANOSECONDS,
            queue,
            ExecutorScenarios::newQuietThread,
            handler);
    pool.allowCoreThreadTimeOut(choices.oneIn(3));
    boolean bounded = queue.remainingCapacity() < Integer.MAX_VALUE;
    boolean closes = choices.oneIn(2);
    Client client = new Client(round, pool);
    if (bounded || closes) {
      boolean aborts = handler instanceof ThreadPoolExecutor.AbortPolicy;
      client.ledger.allow(aborts ? Allowed.REFUSAL : Allowed.DROP);
    }
    client.forkSubmitters(choices);
    if (closes) {
      Closer.forConstructorPool(round, choices, pool, client.ledger);
    }
  }

  static Thread newQuietThread(Runnable worker) {
    Thread thread = new Thread(worker);
    thread.setUncaughtExceptionHandler(
        (dead, thrown) -> {
          if (!(thrown instanceof Task.PlannedFailure)) {
            System.getLogger("dev.millrace").log(System.Logger.Level.ERROR, "uncaught", thrown);
          }
        });
    return thread;
  }
}
