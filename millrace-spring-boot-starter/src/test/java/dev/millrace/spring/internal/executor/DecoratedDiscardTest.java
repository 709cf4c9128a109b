package dev.millrace.spring.internal.executor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A task decorator does not hide from a discard policy what kind of task it would drop. */
class DecoratedDiscardTest {
  private final CompletableFuture<String> release = new CompletableFuture<>();
  private final MillraceExecutor pool =
      new DecoratingExecutor(
          MillraceExecutor.builder("decorated-discard")
              .threads(1)
              .queueCapacity(0)
              .whenFull(Overload.discard()),
          task -> () -> task.run());

  @BeforeEach
  void fillThePool() {
    pool.execute(release::join);
  }

  @AfterEach
  void closeThePool() {
    release.complete("done");
    pool.close();
  }

  @Test
  void decoratedTaskOfAPlainFutureIsRefusedAndNotDropped() {
    assertThatThrownBy(() -> CompletableFuture.supplyAsync(() -> "ran", pool))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void decoratedFutureTaskIsCancelledWhenItIsDropped() {
    FutureTask<String> task = new FutureTask<>(() -> "never");

    pool.execute(task);

    assertThat(task.isCancelled()).isTrue();
  }
}
