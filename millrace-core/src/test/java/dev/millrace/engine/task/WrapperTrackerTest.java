package dev.millrace.engine.task;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WrapperTrackerTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void droppedTaskCancelsTheFutureOnlyIfNothingElseArrivedFromThatCall(boolean anotherArrives) {
    FakeOwner owner = new FakeOwner();
    WrapperTracker wrappers = new WrapperTracker(FakeOwner.TRAITS, true);
    SubmittedFuture<String> future = new SubmittedFuture<>(owner, () -> "ran");

    wrappers.executeThrough(
        task -> {
          Runnable decorator = () -> task.run();
          wrappers.arrived(decorator, owner);
          wrappers.withFutureIn(decorator, inside -> inside.cancel(false));
          assertThat(future.isDone()).isFalse();
          if (anotherArrives) {
            wrappers.arrived(() -> {}, owner);
          }
        },
        future);

    assertThat(future.isCancelled()).isEqualTo(!anotherArrives);
  }
}
