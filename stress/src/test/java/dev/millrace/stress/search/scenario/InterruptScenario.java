package dev.millrace.stress.search.scenario;

import dev.millrace.stats.RunningTask;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * {@code interruptTask} against the start and the end of tasks on one worker. The audit fails any
 * other task that is interrupted, and a task that only an interrupt ends hangs if that is lost.
 */
final class InterruptScenario {
  private InterruptScenario() {}

  static void run(Round round, Choices choices) {
    Client client = new Client(round, Client.builder(choices).threads(1).build());
    for (int i = choices.between(1, 3); i > 0; i--) {
      boolean endless = choices.oneIn(3);
      CountDownLatch listed = new CountDownLatch(1);
      CountDownLatch interrupted = new CountDownLatch(1);
      Task victim =
          client.ledger.task(
              choices,
              own -> {
                (endless ? new CountDownLatch(1) : listed).await();
                round.pause(own);
              });
      victim.allowStop();
      round.fork(
          "operator-" + i,
          choices,
          own -> {
            String id = awaitId(client, victim);
            listed.countDown();
            round.pause(own);
            boolean sent = client.pool.interruptTask(id);
            round.check(sent || !endless, "%s was said to have ended", victim);
            interrupted.countDown();
          });
      client.offer(choices, victim);
      if (choices.oneIn(2)) {
        round.pause(choices);
      }
      // It lasts until the call has returned, and so shows a late interrupt.
      client.offer(choices, client.ledger.task(choices, own -> interrupted.await()));
    }
  }

  private static String awaitId(Client client, Task task) {
    while (true) {
      for (RunningTask running : client.pool.runningTasks(false)) {
        if (task.equals(running.task())) {
          return running.id();
        }
      }
      LockSupport.parkNanos(50_000);
    }
  }
}
