package dev.millrace.engine.admission;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.Parts;
import dev.millrace.engine.worker.PooledRegistry;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RefusalsTest {
  private final Map<String, Integer> figures = new HashMap<>(Map.of("size", 5, "capacity", 5));
  private final SubmitterQueue queue =
      (SubmitterQueue)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {SubmitterQueue.class},
              (proxy, method, arguments) -> figures.get(method.getName()));
  private final LiveConfig config = Parts.config(2);
  private final RunState state = new RunState();
  private final Refusals refusals = new Refusals(config, state, queue, new PooledRegistry(state));

  private String message(String prefix) {
    return refusals.whenFull(() -> {}, prefix, null);
  }

  @Test
  void messageIsReusedWhileNothingChanges() {
    assertThat(message("")).isSameAs(message(""));
  }

  @Test
  void messageFollowsEveryFigureThatItShows() {
    assertThat(message("")).contains("0 of 2 threads", "(5 of 5)");

    figures.put("size", 6);
    assertThat(message("")).contains("(6 of 5)");
    figures.put("capacity", 6);
    assertThat(message("")).contains("(6 of 6)");
    state.tryAddWorker(() -> 2, false, false);
    assertThat(message("")).contains("1 of 2 threads");
    config.replace(config.get().with(next -> next.max = 3), 0);
    assertThat(message("")).contains("1 of 3 threads");
    assertThat(message("no room; ")).contains("refused a task: no room; it has");
    state.advanceTo(RunState.SHUTDOWN);
    assertThat(message("no room; ")).contains("0 completed");
  }
}
