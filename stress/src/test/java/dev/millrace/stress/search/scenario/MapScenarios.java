package dev.millrace.stress.search.scenario;

import dev.millrace.ExecutorBuilder;
import dev.millrace.policy.Overload;
import dev.millrace.stress.search.round.Allowed;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import dev.millrace.task.AsyncExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.stream.Stream;

/** One call of {@code map}, whose stream is read to its end, cut short, or closed from outside. */
final class MapScenarios {
  private final Round round;
  private final Client client;
  private final List<Task> batch;
  private final boolean poolCloses;
  private final boolean streamCloses;
  private final int wanted;
  private final Stream<Task> results;

  private MapScenarios(Round round, Choices choices) {
    ExecutorBuilder builder =
        Client.smallPool(choices)
            .queueCapacity(choices.oneOf(1, 100, 100))
            .whenFull(Overload.block());
    this.round = round;
    this.client = new Client(round, builder.build());
    client.ledger.allow(Allowed.SHARED_TASKS);
    this.batch =
        Stream.generate(() -> client.ledger.task(choices)).limit(choices.between(1, 8)).toList();
    this.poolCloses = choices.oneIn(5);
    this.streamCloses = choices.oneIn(4);
    this.wanted = choices.oneIn(3) ? choices.between(1, batch.size()) : Integer.MAX_VALUE;
    this.results = map(choices);
  }

  static void map(Round round, Choices choices) {
    MapScenarios map = new MapScenarios(round, choices);
    if (map.poolCloses) {
      Closer.forBuilderPool(round, choices, map.client.pool, map.client.ledger);
    }
    round.fork("consumer", choices, unused -> map.client.ledger.offerInBulk(map.batch, map::read));
    if (map.streamCloses) {
      round.fork("closer", choices, unused -> map.close());
    }
  }

  private Stream<Task> map(Choices choices) {
    AsyncExecutor executor = choices.oneIn(4) ? client.pool.lane("lane") : client.pool;
    // The lazy source waits for earlier items, unless those may be stopped before they run.
    boolean throttles = !poolCloses && !streamCloses && batch.stream().noneMatch(Task::fails);
    Semaphore permits = new Semaphore(throttles ? choices.between(1, 6) : batch.size());
    Function<Task, Task> function =
        task -> {
          task.run();
          permits.release();
          return task;
        };
    Iterable<Task> lazy =
        () -> batch.stream().peek(task -> permits.acquireUninterruptibly()).iterator();
    return executor.map(choices.oneIn(2) ? batch : lazy, function);
  }

  private List<Task> read() {
    List<Task> seen = new ArrayList<>();
    try {
      results.limit(wanted).forEach(seen::add);
      round.check(
          seen.size() == Math.min(wanted, batch.size()), "map of %s ended after %s", batch, seen);
    } catch (CompletionException e) {
      round.check(
          poolCloses || batch.stream().anyMatch(Task::fails), "map of %s threw %s", batch, e);
      checkNoneIsRunning("thrown");
    } catch (IllegalStateException e) { // Cancelled, or closed before it was read.
      round.check(streamCloses, "map of %s threw %s", batch, e);
    } finally {
      // Only a stream's first close runs its handlers, and so only that one waits.
      if (!streamCloses) {
        close();
      }
    }
    round.check(
        seen.equals(batch.subList(0, seen.size())) && seen.stream().noneMatch(Task::fails),
        "map of %s gave %s",
        batch,
        seen);
    return seen;
  }

  private void close() {
    results.close();
    checkNoneIsRunning("been closed");
  }

  private void checkNoneIsRunning(String event) {
    for (Task task : batch) {
      round.check(!task.isRunning(), "%s is running although its stream has %s", task, event);
    }
  }
}
