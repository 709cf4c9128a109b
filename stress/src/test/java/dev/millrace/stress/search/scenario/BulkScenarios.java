package dev.millrace.stress.search.scenario;

import dev.millrace.ExecutorBuilder;
import dev.millrace.policy.Overload;
import dev.millrace.stress.search.round.Allowed;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** {@code invokeAll}, {@code invokeAny} and {@code forEach}. */
final class BulkScenarios {
  private final Round round;
  private final Client client;
  private final boolean closes;
  private final boolean sharesTasks;

  private BulkScenarios(Round round, Choices choices, ExecutorBuilder builder) {
    this.round = round;
    this.client = new Client(round, builder.build());
    this.closes = choices.oneIn(4);
    this.sharesTasks = choices.oneIn(3);
    if (sharesTasks) {
      client.ledger.allow(Allowed.SHARED_TASKS);
    }
    if (closes) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    }
  }

  static void fromOutside(Round round, Choices choices) {
    ExecutorBuilder builder =
        Client.smallPool(choices)
            .queueCapacity(choices.oneOf(0, 1, 2, 100))
            .whenFull(choices.oneOf(Overload.reject(), Overload.block(), Overload.callerRuns()));
    BulkScenarios bulk = new BulkScenarios(round, choices, builder);
    for (int i = choices.between(1, 2); i > 0; i--) {
      round.fork("caller-" + i, choices, bulk::call);
    }
  }

  static void fromWorkers(Round round, Choices choices) {
    ExecutorBuilder builder =
        Client.builder(choices)
            .threads(choices.between(1, 3))
            .queueCapacity(choices.oneOf(2, 100, 100))
            .whenFull(Overload.block());
    BulkScenarios bulk = new BulkScenarios(round, choices, builder);
    for (int i = choices.between(1, 4); i > 0; i--) {
      bulk.client.submit(bulk.client.ledger.parent(choices, bulk::call));
    }
  }

  private void call(Choices choices) throws Exception {
    List<Task> batch =
        Stream.generate(() -> client.ledger.task(choices)).limit(choices.between(1, 5)).toList();
    int kind = sharesTasks ? 4 : choices.between(1, 4);
    long nanos = choices.micros(50, 3_000).toNanos();
    client.ledger.offerInBulk(
        batch,
        () -> {
          switch (kind) {
            case 1 -> checkAll(batch, client.pool.invokeAll(batch), closes);
            case 2 ->
                checkAll(batch, client.pool.invokeAll(batch, nanos, TimeUnit.NANOSECONDS), true);
            case 3 -> invokeAny(batch);
            default -> forEach(batch);
          }
          return null;
        });
  }

  private void checkAll(List<Task> batch, List<Future<Task>> futures, boolean mayBeCancelled)
      throws InterruptedException {
    round.check(futures.size() == batch.size(), "invokeAll of %s returned %s", batch, futures);
    for (int i = 0; i < batch.size(); i++) {
      Task task = batch.get(i);
      round.check(futures.get(i).isDone(), "invokeAll returned before %s was done", task);
      try {
        round.check(task.equals(futures.get(i).get()), "invokeAll has a wrong result for %s", task);
      } catch (ExecutionException e) {
        round.check(task.fails(), "invokeAll has %s for %s", e, task);
      } catch (CancellationException e) {
        round.check(mayBeCancelled, "invokeAll cancelled %s", task);
      }
    }
  }

  private void invokeAny(List<Task> batch) throws InterruptedException {
    try {
      Task winner = client.pool.invokeAny(batch);
      round.check(batch.contains(winner), "invokeAny of %s returned %s", batch, winner);
    } catch (ExecutionException e) {
      round.check(
          closes || batch.stream().allMatch(Task::fails), "invokeAny of %s threw %s", batch, e);
    }
  }

  private void forEach(List<Task> batch) throws InterruptedException {
    try {
      client.pool.<Task>forEach(sharesTasks ? batch : () -> batch.stream().iterator(), Task::run);
      for (Task task : batch) {
        round.check(
            task.hasStarted() && !task.isRunning() && !task.fails(),
            "forEach returned although %s had not succeeded",
            task);
      }
    } catch (ExecutionException | CancellationException e) {
      round.check(
          closes || batch.stream().anyMatch(Task::fails), "forEach of %s threw %s", batch, e);
    }
  }
}
