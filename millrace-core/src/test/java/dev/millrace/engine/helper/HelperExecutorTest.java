package dev.millrace.engine.helper;

import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HelperExecutorTest {
  @RegisterExtension final StandaloneHelpers parts = new StandaloneHelpers();

  @Test
  void postedActionHoldsUpTerminationUntilItReturns() {
    CountDownLatch release = new CountDownLatch(1);

    parts.helpers.reports.post(() -> await(release));

    assertThat(parts.guard.isHeld()).isTrue();
    release.countDown();
    eventually(() -> !parts.guard.isHeld());
  }

  @Test
  void actionThatRunsOutOfMemoryIsRunAgainAndAnyOtherFailureIsReported() {
    AtomicInteger runs = new AtomicInteger();
    RuntimeException second = new IllegalStateException();

    parts.helpers.reports.post(
        () -> {
          if (runs.incrementAndGet() == 1) {
            throw new OutOfMemoryError();
          }
          throw second;
        });

    eventually(() -> !parts.guard.isHeld());
    assertThat(runs).hasValue(2);
    assertThat(parts.errors).containsExactly(second);
  }

  /** Taken in order, they would need a thread each, and this executor has 1,024 at most. */
  @Test
  void callbacksThatEachWaitForTheNextAllEnd() {
    List<CountDownLatch> ended = new CopyOnWriteArrayList<>();
    for (int i = 0; i <= 2_000; i++) {
      ended.add(new CountDownLatch(1));
    }

    for (int i = 0; i < 2_000; i++) {
      int index = i;
      parts.helpers.callbacks.post(
          () -> {
            await(ended.get(index + 1));
            ended.get(index).countDown();
          });
    }
    ended.get(2_000).countDown();

    await(ended.get(0));
    assertThat(parts.errors).isEmpty();
  }
}
