package dev.millrace.interop.agents;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.MillraceScheduler;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;

/** A task that has ended does not keep its context, though its pool and its future are kept. */
class ReachabilityTest extends AgentFixture {
  private final List<Future<?>> futures = new ArrayList<>();
  private final Map<String, Reference<?>> contexts = new TreeMap<>();

  private void request(String name, Requests.Body body) {
    contexts.put(name, Requests.in(name, body));
  }

  private <F extends Future<?>> F hold(F future) {
    futures.add(future);
    return future;
  }

  private List<String> keptAfterCollection() {
    System.gc();
    return contexts.keySet().stream().filter(name -> !contexts.get(name).refersTo(null)).toList();
  }

  @Test
  void onlyAWaitingTaskKeepsItsContext() throws Exception {
    for (Kind kind : Set.of(Kind.BUILDER, Kind.WORK_QUEUE, Kind.LINKED_QUEUE)) {
      ThreadPoolExecutor pool = started(kind.create(2));
      request(kind + " executed", () -> pool.execute(look));
      request(kind + " finished", () -> hold(pool.submit(look)).get());
      occupy(pool);
      request(kind + " removed", () -> pool.execute(look));
      assertThat(pool.remove(look)).isTrue();
      request(kind + " cleared", () -> pool.execute(look));
      pool.getQueue().clear();
      request(kind + " cancelled", () -> hold(pool.submit(look)).cancel(false));
      request(kind + " waiting", () -> hold(pool.submit(look)));
      while (pool.getQueue().offer(() -> {})) {
        // Fills the queue.
      }
      request(
          kind + " refused",
          () ->
              assertThatThrownBy(() -> pool.execute(look))
                  .isInstanceOf(RejectedExecutionException.class));
      pool.setRejectedExecutionHandler((task, full) -> {});
      request(kind + " ignored by its handler", () -> pool.execute(look));
      request(kind + " cancelled after its handler", () -> hold(pool.submit(look)).cancel(false));
    }
    for (Kind kind : Set.of(Kind.BUILDER_SCHEDULER, Kind.CONSTRUCTOR_SCHEDULER)) {
      var pool = (MillraceScheduler) start(kind);
      request(kind + " finished", () -> hold(pool.schedule(look, 0, HOURS)).get());
      request(kind + " cancelled", () -> hold(pool.schedule(look, 1, HOURS)).cancel(false));
      request(
          kind + " periodic",
          () -> hold(pool.scheduleAtFixedRate(look, 0, 1, HOURS)).cancel(false));
      request(kind + " waiting", () -> hold(pool.schedule(look, 1, HOURS)));
      occupy(pool);
      request(kind + " supplied", () -> hold(pool.supply(() -> 1)).cancel(false));
    }

    List<String> waiting =
        contexts.keySet().stream().filter(name -> name.endsWith("waiting")).toList();
    await()
        .pollInterval(10, MILLISECONDS)
        .untilAsserted(() -> assertThat(keptAfterCollection()).isEqualTo(waiting));
    assertThat(futures).filteredOn(future -> !future.isDone()).hasSameSizeAs(waiting);
  }
}
