package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.FAILURE;
import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.scheduling.Tasks.THROWING;
import static dev.millrace.scheduling.Tasks.drain;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.policy.ContextPropagator;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class ContextTest extends Clocked {
  private static final ThreadLocal<String> USER = new ThreadLocal<>();

  @Test
  void oneShotSeesWhatItsSubmitterHadWhenItWasScheduled() throws Exception {
    var scheduler = build(builder().context(ContextPropagator.of(USER)));
    USER.set("first");
    Future<String> scheduled = scheduler.schedule(USER::get, 1, DAYS);
    USER.set("second");
    Future<String> supplied = scheduler.supply(USER::get);
    USER.remove();

    advance(scheduler, 1, DAYS);

    assertThat(scheduled.get()).isEqualTo("first");
    assertThat(supplied.get()).isEqualTo("second");
  }

  @Test
  void periodicTasksSeeNeitherTheirSubmittersContextNorAnEarlierTasks() throws Exception {
    var scheduler = build(builder().context(ContextPropagator.of(USER)));
    List<String> seen = new CopyOnWriteArrayList<>();
    Runnable look = () -> seen.add(USER.get());
    USER.set("submitter");

    scheduler.execute(THROWING);
    scheduler.scheduleAtFixedRate(look, 0, 1, HOURS);
    scheduler.scheduleWithFixedDelay(look, 0, 1, HOURS);
    scheduler.repeat("look", Duration.ZERO, Duration.ofHours(1), look);
    advance(scheduler, 1, HOURS);
    drain(scheduler);

    assertThat(seen).hasSize(6).containsOnlyNulls();
  }

  @Test
  void queueShowsTheFutureItself() {
    var scheduler = build(builder().context(ContextPropagator.of(USER)));

    Runnable timer = (Runnable) scheduler.schedule(NOTHING, 1, HOURS);

    assertThat(scheduler.getQueue()).containsExactly(timer);
    assertThat(scheduler.remove(timer)).isTrue();
  }

  @Test
  void timerWhoseContextCannotBeInstalledFailsWithoutRunning() {
    ContextPropagator.Snapshot broken =
        () -> {
          throw FAILURE;
        };
    var scheduler = build(builder().context(() -> broken));

    Future<?> timer = scheduler.schedule(runs::incrementAndGet, 0, SECONDS);

    assertThatThrownBy(timer::get).cause().isSameAs(FAILURE);
    assertThat(runs).hasValue(0);
  }
}
