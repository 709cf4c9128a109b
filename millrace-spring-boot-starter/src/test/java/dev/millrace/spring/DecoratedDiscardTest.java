package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

/** A task decorator does not hide from a discard policy what it must not drop. */
class DecoratedDiscardTest {
  @Test
  void decoratedTaskOfAPlainFutureIsRefusedAndNotDropped() {
    var builder =
        MillraceExecutor.builder("decorated-discard")
            .threads(1)
            .queueCapacity(0)
            .whenFull(Overload.discard());
    CompletableFuture<String> release = new CompletableFuture<>();
    try (MillraceExecutor pool = new DecoratingExecutor(builder, task -> () -> task.run())) {
      try {
        pool.execute(release::join);

        assertThatThrownBy(() -> CompletableFuture.supplyAsync(() -> "ran", pool))
            .isInstanceOf(RejectedExecutionException.class);
      } finally {
        release.complete("done");
      }
    }
  }
}
