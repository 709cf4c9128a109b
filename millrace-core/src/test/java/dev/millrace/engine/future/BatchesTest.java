package dev.millrace.engine.future;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.FakeOwner;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

/** No call here waits, so the parts that serve waits are left out. */
class BatchesTest {
  private final FakeOwner owner = new FakeOwner();
  private final List<Runnable> submitted = new ArrayList<>();
  private final List<Callable<String>> tasks = List.of(() -> "a", () -> "b", () -> "c");

  private Batches batchesOn(Executor executor) {
    Submissions submissions = owner.submittingTo(executor);
    LiveConfig config = new LiveConfig(PoolOptions.forExecutor("orders").config);
    return new Batches(config, null, new RunState(), null, null, null, submissions, null);
  }

  @Test
  void invokeAnySubmitsNothingAfterASuccess() throws Exception {
    Batches batches =
        batchesOn(
            task -> {
              submitted.add(task);
              task.run();
            });

    assertThat(batches.invokeAny(tasks)).isEqualTo("a");
    assertThat(submitted).hasSize(1);
  }

  @Test
  void refusalCancelsTheWholeCallNewestFirst() {
    Batches batches =
        batchesOn(
            task -> {
              submitted.add(0, task);
              if (submitted.size() == tasks.size()) {
                throw new RejectedExecutionException();
              }
            });

    assertThatThrownBy(() -> batches.invokeAll(tasks, Batches.UNTIMED))
        .isInstanceOf(RejectedExecutionException.class);
    assertThat(List.<Runnable>copyOf(owner.withdrawn)).hasSize(3).isEqualTo(submitted);
  }
}
