package dev.millrace.stress.search.scenario;

import dev.millrace.Pools;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Nested waits in {@code Pools.single}. An untimed wait runs the earlier tasks first, a timed wait
 * gets no help, and only one task at a time is outside an untimed wait.
 */
final class SingleThreadScenario {
  private final Round round;
  private final Client client;
  private final AtomicInteger submitted = new AtomicInteger();
  private final AtomicInteger started = new AtomicInteger();
  private final AtomicInteger executing = new AtomicInteger();

  /** After this only the running task submits, so tasks are numbered in the queue's order. */
  private final CountDownLatch rootsQueued = new CountDownLatch(1);

  private SingleThreadScenario(Round round) {
    this.round = round;
    this.client = new Client(round, Pools.single("pool"));
  }

  static void run(Round round, Choices choices) {
    SingleThreadScenario scenario = new SingleThreadScenario(round);
    for (int i = choices.between(1, 2); i > 0; i--) {
      scenario.offer(choices, choices.between(1, 2));
    }
    scenario.rootsQueued.countDown();
  }

  private Task offer(Choices choices, int depth) {
    int number = submitted.incrementAndGet();
    return client.offerWithFuture(
        choices, client.ledger.parent(choices, own -> takeTurn(own, number, depth)));
  }

  private void takeTurn(Choices choices, int number, int depth) throws InterruptedException {
    int turn = started.incrementAndGet();
    round.check(turn == number, "the task that was queued as number %d ran as %d", number, turn);
    resume();
    rootsQueued.await();
    if (depth > 0) {
      waitForLastChild(choices, depth);
    }
    round.pause(choices);
    executing.decrementAndGet();
  }

  private void waitForLastChild(Choices choices, int depth) throws InterruptedException {
    for (int i = choices.between(0, 2); i > 0; i--) {
      offer(choices, choices.between(0, depth - 1));
    }
    Task last = offer(choices, choices.between(0, depth - 1));
    if (choices.oneIn(3)) {
      last.await(choices.micros(50, 1_000).toNanos());
      round.check(!last.hasStarted(), "%s ran during a timed wait for it", last);
    } else {
      executing.decrementAndGet();
      last.await();
      resume();
    }
  }

  private void resume() {
    round.check(executing.incrementAndGet() == 1, "two tasks run at once in Pools.single");
  }
}
