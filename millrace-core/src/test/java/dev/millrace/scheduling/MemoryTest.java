package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceScheduler;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.testing.Await;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing finished or cancelled stays reachable. */
class MemoryTest extends Clocked {
  private static final ThreadLocal<Object> LOCAL = new ThreadLocal<>();

  private static final class Payload implements Runnable {
    @Override
    public void run() {}
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void payloadsOfCancelledTimersCanBeCollected(boolean built) {
    var scheduler = built ? build(builder()) : pools.manage(new MillraceScheduler(1));
    List<Future<?>> timers = new ArrayList<>();
    List<Reference<?>> payloads = new ArrayList<>();
    for (int i = 0; i < 100_000; i++) {
      payloads.add(
          weakly(
              new Payload(),
              payload ->
                  timers.add(
                      timers.size() % 2 == 0
                          ? scheduler.schedule(payload, 1, HOURS)
                          : scheduler.scheduleAtFixedRate(payload, 1, 1, HOURS))));
    }

    timers.forEach(timer -> timer.cancel(false));

    payloads.forEach(Await::collected);
    assertThat(scheduler.getQueue().size()).isEqualTo(built ? 0 : timers.size());
  }

  @Test
  void neitherTheQueueNorAWaitingThreadKeepsATimerThatHasEnded() throws Exception {
    var scheduler = build(MillraceScheduler.builder(name).threads(1));
    scheduler.schedule(NOTHING, 2, HOURS);
    Thread worker = scheduler.submit(Thread::currentThread).get();

    Reference<?> fired =
        weakly(scheduler.schedule(NOTHING, 1, MILLISECONDS), timer -> eventually(timer::isDone));
    Reference<?> cancelled =
        weakly(
            scheduler.schedule(NOTHING, 1, HOURS),
            timer -> {
              Await.parked(worker);
              timer.cancel(false);
            });

    Await.collected(fired);
    Await.collected(cancelled);
  }

  @Test
  void cancelledHandleKeepsNeitherItsJobNorItsContext() {

    var scheduler = build(builder().context(ContextPropagator.of(LOCAL)));
    List<Future<?>> handles = new ArrayList<>();
    Duration hour = Duration.ofHours(1);
    Reference<?> job =
        weakly(new Payload(), p -> handles.add(scheduler.repeat("job", hour, hour, p)));
    Reference<?> context = weakly(new Object(), LOCAL::set);
    handles.add(scheduler.schedule(NOTHING, 1, HOURS));
    LOCAL.remove();

    handles.forEach(handle -> handle.cancel(false));

    Await.collected(job);
    Await.collected(context);
    assertThat(handles).allMatch(Future::isCancelled);
  }

  @Test
  void terminatedSchedulerCanBeCollected() {
    Reference<?> scheduler =
        weakly(
            builder().build(),
            s -> {
              s.repeat("job", Duration.ZERO, Duration.ofHours(1), NOTHING);
              s.close();
            });

    Await.collected(scheduler);
  }

  private static <T> Reference<T> weakly(T object, Consumer<T> use) {
    use.accept(object);
    return new WeakReference<>(object);
  }
}
