package dev.millrace.stress.search.scenario;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Growth;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Ledger;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;

/** The ways in which scenarios give tasks to an executor. Making one begins the round. */
final class Client {
  final MillraceExecutor pool;
  final Ledger ledger;
  private final Round round;

  Client(Round round, MillraceExecutor pool) {
    this(round, pool, pool.getMaximumPoolSize());
  }

  Client(Round round, MillraceExecutor pool, int size) {
    this.round = round;
    this.pool = pool;
    this.ledger = round.begin(pool, size);
  }

  /**
   * Returns a builder for a pool of a fixed size. From Java 21, half of them have virtual threads.
   */
  static ExecutorBuilder builder(Choices choices) {
    ExecutorBuilder builder = MillraceExecutor.builder("pool");
    return Runtime.version().feature() >= 21 && choices.oneIn(2)
        ? builder.virtualThreads()
        : builder;
  }

  /** Returns a builder of a pool of up to three threads, which may end when idle. */
  static ExecutorBuilder smallPool(Choices choices) {
    int max = choices.between(1, 3);
    ExecutorBuilder builder =
        builder(choices)
            .threads(choices.oneOf(0, 1, max, max), max)
            .growth(choices.oneOf(Growth.THREADS_FIRST, Growth.THREADS_FIRST, Growth.QUEUE_FIRST));
    return choices.oneIn(3) ? builder.keepAlive(choices.micros(20, 2_000)) : builder;
  }

  Task execute(Task task) {
    return ledger.offer(
        task,
        () -> {
          pool.execute(task);
          return null;
        });
  }

  Task submit(Task task) {
    return ledger.offer(task, () -> pool.submit((Callable<Task>) task));
  }

  Task supply(Task task) {
    return ledger.offer(task, () -> pool.supply(task));
  }

  Task offerWithFuture(Choices choices, Task task) {
    return choices.oneIn(2) ? submit(task) : supply(task);
  }

  Task offer(Choices choices, Task task) {
    return choices.oneIn(3) ? execute(task) : offerWithFuture(choices, task);
  }

  /** Forks up to three threads that each offer a few tasks, and wait for some of them. */
  List<Thread> forkSubmitters(Choices choices) {
    List<Thread> submitters = new ArrayList<>();
    for (int i = choices.between(1, 3); i > 0; i--) {
      submitters.add(round.fork("submitter-" + i, choices, this::offerSome));
    }
    return submitters;
  }

  private void offerSome(Choices choices) {
    for (int i = choices.between(1, 4); i > 0; i--) {
      round.pause(choices);
      Task task = offer(choices, ledger.task(choices));
      try {
        if (choices.oneIn(4)) {
          task.await();
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt(); // For the next offer to meet.
      }
    }
  }

  /** Runs tasks that wait for each other, and so hangs unless each of them gets a thread. */
  void runTogether(Choices choices, int count) throws InterruptedException {
    CountDownLatch started = new CountDownLatch(count);
    for (int i = 0; i < count; i++) {
      round.pause(choices);
      offer(
          choices,
          ledger.task(
              choices,
              own -> {
                started.countDown();
                started.await();
              }));
    }
    started.await();
  }
}
