package dev.millrace.engine.stage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.FakeOwner;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** These stages have no task, so the parts that serve {@code supply} are left out. */
@SuppressWarnings("FutureReturnValueIgnored") // Stages are derived for their effect on the source.
class DerivingStageTest {
  private final FakeOwner owner = new FakeOwner();
  private final Stages stages =
      new Stages(new RunState(), null, owner, null, owner.submittingTo(Runnable::run));
  private final DerivingStage<String> stage = new DerivingStage<>(stages, new AtomicReference<>());

  @Test
  void everyMethodThatTakesACallbackIsOverridden() throws NoSuchMethodException {
    var methods =
        Stream.of(CompletionStage.class.getMethods()).filter(m -> m.getParameterCount() > 0);

    for (Method method : methods.toList()) {
      assertThat(stage.getClass().getMethod(method.getName(), method.getParameterTypes()))
          .extracting(Method::getDeclaringClass)
          .as("%s", method)
          .isEqualTo(DerivingStage.class);
    }
  }

  @Test
  void failureLeavesTheChainThroughAllOfALaterStage() {
    CompletableFuture.allOf(stage.thenApply(String::trim).thenApply(String::length));

    assertThat(stage.failureWillLeaveChain()).isTrue();
  }

  @Test
  void failureDoesNotLeaveTheChainThroughAStageThatIsDone() {
    CompletableFuture<String> middle = stage.thenApply(String::trim);
    CompletableFuture.allOf(middle.thenCombine(new CompletableFuture<String>(), String::concat));
    middle.complete("from outside");

    assertThat(stage.failureWillLeaveChain()).isFalse();
  }

  @Test
  void stageIsCancelledIfItsTaskIsDroppedBeforeTheJdkHasReturnedIt() {
    stage.complete("done");

    assertThat(stage.thenApplyAsync(String::trim, task -> ((Future<?>) task).cancel(false)))
        .isCancelled();
  }
}
