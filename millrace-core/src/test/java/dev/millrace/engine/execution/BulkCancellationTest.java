package dev.millrace.engine.execution;

import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.helper.StandaloneHelpers;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BulkCancellationTest {
  @RegisterExtension final StandaloneHelpers parts = new StandaloneHelpers();

  private final CountDownLatch latch = new CountDownLatch(1);
  private final List<String> cancelled = new CopyOnWriteArrayList<>();

  private BulkCancellation of(Runnable... callbacks) {
    return new BulkCancellation(
        parts.guard, parts.helpers.callbacks, List.of(callbacks), Runnable::run);
  }

  private void waitForLatch() {
    await(latch);
    cancelled.add("blocked");
  }

  @Test
  void helperCancelsWhatTheCallerIsBlockedOnAndEachEntryIsCancelledOnce() {
    Runnable releasing =
        () -> {
          cancelled.add("releasing");
          latch.countDown();
        };

    of(this::waitForLatch, releasing).run(false);

    eventually(() -> !parts.guard.isHeld());
    assertThat(cancelled).containsExactly("releasing", "blocked");
  }

  @Test
  void callerThatHandsOverWaitsForAllButTheBlockedCallbacks() {
    of(this::waitForLatch, () -> cancelled.add("free")).run(true);

    assertThat(cancelled).containsExactly("free");
    assertThat(parts.guard.isHeld()).isTrue();
    latch.countDown();
    eventually(() -> !parts.guard.isHeld());
    assertThat(cancelled).containsExactly("free", "blocked");
  }
}
