package dev.millrace.stress.search.scenario;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stress.search.round.Action;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

/**
 * Tasks that wait for their own pool. All must finish; a pool of N runs at most N leaf tasks at
 * once; and a child never sees its parent's thread-locals.
 */
final class NestedScenarios {
  private static final ThreadLocal<Boolean> IN_TASK = new ThreadLocal<>();

  private final Round round;
  private final Client client;

  private NestedScenarios(Round round, MillraceExecutor pool) {
    this.round = round;
    this.client = new Client(round, pool);
  }

  private static ExecutorBuilder fixedPool(Choices choices) {
    int max = choices.between(1, 3);
    ExecutorBuilder builder = Client.builder(choices);
    return choices.oneIn(3)
        ? builder.threads(0, max).keepAlive(choices.micros(20, 2_000))
        : builder.threads(max);
  }

  /** Threads stay within twice the maximum, plus the depth of one chain. */
  static void tree(Round round, Choices choices) throws InterruptedException {
    NestedScenarios nested = new NestedScenarios(round, fixedPool(choices).build());
    int depth = choices.between(1, 4);
    nested.offerRoots(choices, own -> nested.waitForChildren(own, depth));
    nested.client.ledger.awaitAll();
    int bound = 2 * nested.client.pool.getMaximumPoolSize() + depth;
    int largest = nested.client.pool.getLargestPoolSize();
    round.check(largest <= bound, "the pool had %d threads, and may have %d", largest, bound);
  }

  static void shutdown(Round round, Choices choices) {
    NestedScenarios nested = new NestedScenarios(round, fixedPool(choices).build());
    int depth = choices.between(1, 3);
    nested.offerRoots(choices, own -> nested.waitForChildren(own, depth));
    Closer.forBuilderPool(round, choices, nested.client.pool, nested.client.ledger);
  }

  private void waitForChildren(Choices choices, int depth) throws InterruptedException {
    List<Task> children = new ArrayList<>();
    for (int i = choices.between(1, 2); i > 0; i--) {
      Task child =
          depth > 1 ? parent(choices, own -> waitForChildren(own, depth - 1)) : leaf(choices);
      children.add(choices.between(0, children.size()), client.offerWithFuture(choices, child));
    }
    for (Task child : children) {
      child.await();
    }
  }

  /** Parents stop waiting, by a time-out or by being cancelled, while their children go on. */
  static void giveUp(Round round, Choices choices) {
    NestedScenarios nested = new NestedScenarios(round, fixedPool(choices).build());
    for (Task root : nested.offerRoots(choices, nested::waitBriefly)) {
      if (choices.oneIn(4)) {
        round.pause(choices);
        root.cancel(true);
      }
    }
  }

  private void waitBriefly(Choices choices) throws InterruptedException {
    for (int i = choices.between(1, 3); i > 0; i--) {
      Task child =
          choices.oneIn(4) ? parent(choices, own -> waitForChildren(own, 1)) : leaf(choices);
      if (!client.offerWithFuture(choices, child).await(choices.micros(10, 2_000).toNanos())) {
        switch (choices.between(1, 4)) {
          case 1 -> child.cancel(choices.oneIn(2));
          case 2 -> child.await();
          default -> {}
        }
      }
    }
  }

  static void stages(Round round, Choices choices) {
    NestedScenarios nested = new NestedScenarios(round, fixedPool(choices).build());
    nested.offerRoots(choices, nested::joinChain);
    if (choices.oneIn(3)) {
      round.pause(choices);
      nested.client.pool.renewThreads();
    }
  }

  private void joinChain(Choices choices) {
    CompletableFuture<?> chain = stage(leaf(choices));
    for (int i = choices.between(1, 3); i > 0; i--) {
      Task next = leaf(choices);
      chain =
          switch (choices.between(1, 4)) {
            case 1 -> chain.thenCompose(result -> stage(next));
            case 2 -> chain.thenCombine(stage(next), (first, second) -> second);
            case 3 -> chain.handle((result, failure) -> result);
            default -> chain.thenApply(Function.identity());
          };
    }
    join(chain);
  }

  /** Workers submit past a small queue and wait only for room. A running pool refuses none. */
  static void fanOut(Round round, Choices choices) {
    ExecutorBuilder builder = fixedPool(choices).whenFull(Overload.block());
    NestedScenarios nested =
        new NestedScenarios(round, builder.queueCapacity(choices.between(0, 3)).build());
    int depth = choices.between(1, 3);
    nested.offerRoots(choices, own -> nested.spread(own, depth));
    if (choices.oneIn(3)) {
      Closer.forBuilderPool(round, choices, nested.client.pool, nested.client.ledger);
    }
  }

  private void spread(Choices choices, int depth) {
    for (int i = choices.between(2, 3); i > 0; i--) {
      client.offer(
          choices, depth > 1 ? parent(choices, own -> spread(own, depth - 1)) : leaf(choices));
    }
  }

  /** Waits that the pool sees only from outside. A fixed pool takes a second, so it is rare. */
  static void allOf(Round round, Choices choices) {
    ExecutorBuilder builder =
        choices.oneIn(12)
            ? fixedPool(choices)
            : MillraceExecutor.builder("pool").autoSize(1, choices.between(2, 3));
    NestedScenarios nested = new NestedScenarios(round, builder.build());
    nested.offerRoots(choices, nested::joinAll);
  }

  private void joinAll(Choices choices) {
    CompletableFuture<?>[] children = new CompletableFuture<?>[choices.between(1, 3)];
    for (int i = 0; i < children.length; i++) {
      Task child = leaf(choices);
      if (!child.fails() && choices.oneIn(2)) {
        client.ledger.offer(child, () -> CompletableFuture.supplyAsync(child::call, client.pool));
      } else {
        client.supply(child);
      }
      children[i] = (CompletableFuture<?>) child.future();
    }
    join(CompletableFuture.allOf(children));
  }

  /** Offers about as many parents as there are threads, so that often all workers wait. */
  private List<Task> offerRoots(Choices choices, Action body) {
    List<Task> roots = new ArrayList<>();
    int count = Math.max(client.pool.getMaximumPoolSize() + choices.between(-1, 2), 1);
    for (int i = 0; i < count; i++) {
      roots.add(client.offerWithFuture(choices, parent(choices, body)));
    }
    return roots;
  }

  private Task parent(Choices choices, Action body) {
    return client.ledger.parent(
        choices,
        own -> {
          round.check(IN_TASK.get() == null, "a task sees the thread-locals of one that waits");
          IN_TASK.set(true);
          try {
            body.run(own);
          } finally {
            IN_TASK.remove();
          }
        });
  }

  private Task leaf(Choices choices) {
    return client.ledger.task(choices);
  }

  private CompletableFuture<?> stage(Task task) {
    return (CompletableFuture<?>) client.supply(task).future();
  }

  private void join(CompletableFuture<?> stage) {
    try {
      stage.join();
    } catch (CompletionException e) {
      round.check(e.getCause() instanceof Task.PlannedFailure, "a stage failed with %s", e);
    }
  }
}
