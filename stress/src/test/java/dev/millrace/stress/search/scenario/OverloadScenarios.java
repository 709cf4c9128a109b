package dev.millrace.stress.search.scenario;

import dev.millrace.ExecutorBuilder;
import dev.millrace.policy.Overload;
import dev.millrace.stress.search.round.Action;
import dev.millrace.stress.search.round.Allowed;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.util.List;

/** More tasks than a small queue holds. */
final class OverloadScenarios {
  private OverloadScenarios() {}

  static void policies(Round round, Choices choices) {
    ExecutorBuilder builder = Client.smallPool(choices).queueCapacity(choices.between(0, 2));
    int policy = choices.between(1, 6);
    builder.whenFull(
        switch (policy) {
          case 1 -> Overload.reject();
          case 2 -> Overload.discard();
          case 3 -> Overload.discardOldest();
          case 4 -> Overload.callerRuns();
          case 5 -> Overload.fallback(OverloadScenarios::runQuietly);
          default -> (task, pool) -> runQuietly(task);
        });
    Client client = new Client(round, builder.build());
    if (policy <= 3) {
      client.ledger.allow(policy == 1 ? Allowed.REFUSAL : Allowed.DROP);
    }
    client.forkSubmitters(choices);
    client.forkSubmitters(choices);
    if (choices.oneIn(3)) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    }
  }

  /** The pool would take an exception from a fallback or a handler for a refusal. */
  static void runQuietly(Runnable task) {
    try {
      task.run();
    } catch (Task.PlannedFailure expected) {
      // The ledger knows which tasks fail.
    }
  }

  static void block(Round round, Choices choices) {
    boolean timed = choices.oneIn(4);
    int capacity = choices.between(0, 2);
    ExecutorBuilder builder =
        Client.smallPool(choices)
            .queueCapacity(capacity)
            .whenFull(timed ? Overload.block(choices.micros(50, 2_000)) : Overload.block());
    Client client = new Client(round, builder.build());
    if (timed) {
      client.ledger.allow(Allowed.REFUSAL);
    }
    int room = client.pool.getMaximumPoolSize() + capacity;
    Action flood = own -> offer(client, own, room + own.between(1, 3));
    // A lone submitter shows a lost wake-up, which another's task would make good.
    List<Thread> submitters =
        choices.oneIn(2)
            ? List.of(round.fork("submitter", choices, flood))
            : List.of(
                round.fork("submitter-1", choices, flood),
                round.fork("submitter-2", choices, flood));
    round.pause(choices);
    switch (choices.between(1, 5)) {
      case 1 -> Closer.forBuilderPool(round, choices, client.pool, client.ledger);
      case 2 -> client.pool.setQueueCapacity(choices.between(0, 4));
      case 3 -> {
        client.ledger.allow(Allowed.REFUSAL);
        submitters.forEach(Thread::interrupt);
      }
      default -> {}
    }
  }

  private static void offer(Client client, Choices choices, int count) {
    for (int i = 0; i < count; i++) {
      client.offer(choices, client.ledger.task(choices));
    }
  }
}
