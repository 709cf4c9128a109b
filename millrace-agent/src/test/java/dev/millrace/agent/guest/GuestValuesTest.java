package dev.millrace.agent.guest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.TaskFailure;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The records here stand for those of other versions of Millrace. */
public class GuestValuesTest {
  public record OlderTask(Object task, String thread, Duration age) {}

  public record NewerFailure(int attempt, Kind kind, Throwable cause, Object task, String pool) {}

  public enum Kind {
    RUN_TIMEOUT,
    EVICTED
  }

  @Test
  void componentThatTheGuestLacksIsEmpty() {
    Duration age = Duration.ofSeconds(3);

    assertThat(GuestValues.copyAll(List.of(new OlderTask("bill", "w-1", age)), RunningTask.class))
        .containsExactly(new RunningTask("", "bill", "w-1", age, List.of()));
  }

  @Test
  void componentsAndConstantsAreMatchedByName() {
    Throwable cause = new Throwable();

    assertThat(copy(new NewerFailure(2, Kind.RUN_TIMEOUT, cause, "bill", "orders")))
        .isEqualTo(new TaskFailure("orders", "bill", cause, TaskFailure.Kind.RUN_TIMEOUT));
    assertThat(copy(new NewerFailure(2, Kind.EVICTED, cause, "bill", "orders")).kind())
        .isEqualTo(TaskFailure.Kind.THREW);
  }

  @Test
  void collectedPoolHasEmptyFigures() {
    SizingAdvice advice = GuestValues.copy(null, SizingAdvice.class);

    assertThat(advice.reason()).isEqualTo(SizingAdvice.Reason.INCONCLUSIVE);
    assertThat(advice.evidence().throughput()).isZero();
    assertThat(advice.decisions()).isEmpty();
  }

  private static TaskFailure copy(NewerFailure theirs) {
    return GuestValues.copy(theirs, TaskFailure.class);
  }
}
