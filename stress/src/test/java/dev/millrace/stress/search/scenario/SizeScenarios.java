package dev.millrace.stress.search.scenario;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Growth;
import dev.millrace.policy.Overload;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Tasks against workers that start and end. */
final class SizeScenarios {
  private static final int MAX_THREADS = 3;

  private SizeScenarios() {}

  /** One task at a time, so that no later submission rescues one that was stranded. */
  static void keepAlive(Round round, Choices choices) throws InterruptedException {
    int max = choices.oneOf(1, 1, 2);
    MillraceExecutor pool =
        choices.oneIn(2)
            ? new MillraceExecutor(0, max, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>())
            : Client.builder(choices)
                .threads(0, max)
                .growth(choices.oneOf(Growth.values()))
                .queueCapacity(choices.oneOf(0, 10))
                .whenFull(Overload.block())
                .build();
    pool.setKeepAliveTime(choices.micros(5, 300).toNanos(), TimeUnit.NANOSECONDS);
    Client client = new Client(round, pool);
    for (int i = choices.between(3, 6); i > 0; i--) {
      client.offer(choices, client.ledger.task(choices, own -> {})).await();
      round.pause(choices);
    }
  }

  static void resize(Round round, Choices choices) throws InterruptedException {
    ExecutorBuilder builder = Client.smallPool(choices).whenFull(Overload.block());
    MillraceExecutor pool = builder.queueCapacity(choices.oneOf(0, 1, 100, 100)).build();
    Client client = new Client(round, pool, MAX_THREADS);
    client.forkSubmitters(choices);
    for (int i = choices.between(1, 2); i > 0; i--) {
      round.fork(
          "tuner-" + i,
          choices,
          own -> {
            for (int change = own.between(1, 3); change > 0; change--) {
              round.pause(own);
              changeSomething(pool, own);
            }
          });
    }
    round.join();
    client.ledger.awaitAll();
    int size = choices.between(1, MAX_THREADS);
    round.fork(
        "tuner",
        choices,
        own -> {
          round.pause(own);
          pool.resize(size, size);
          if (own.oneIn(2)) {
            pool.renewThreads();
          }
        });
    client.runTogether(choices, size);
  }

  private static void changeSomething(MillraceExecutor pool, Choices choices) {
    int max = choices.between(1, MAX_THREADS);
    switch (choices.between(1, 7)) {
      case 1, 2 -> pool.renewThreads();
      case 3 -> pool.setKeepAliveTime(choices.micros(20, 2_000).toNanos(), TimeUnit.NANOSECONDS);
      case 4 -> pool.allowCoreThreadTimeOut(choices.oneIn(2));
      default -> pool.resize(choices.between(0, max), max);
    }
  }

  /** Tasks that all wait leave the CPUs idle, so the pool has to grow to its maximum. */
  static void selfSizing(Round round, Choices choices) throws InterruptedException {
    int max = Runtime.getRuntime().availableProcessors() + choices.between(1, 3);
    ExecutorBuilder builder = MillraceExecutor.builder("pool").autoSize(choices.between(0, 1), max);
    if (choices.oneIn(2)) {
      builder.keepAlive(choices.micros(20, 2_000));
    }
    Client client = new Client(round, builder.build());
    client.forkSubmitters(choices);
    if (choices.oneIn(2)) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    } else {
      client.runTogether(choices, max);
    }
  }
}
