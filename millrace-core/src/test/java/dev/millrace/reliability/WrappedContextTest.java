package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.throwing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Background;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** A propagator can wrap a task's run, and cannot lose or repeat the task by doing that wrongly. */
class WrappedContextTest extends PoolFixture {
  private final List<String> events = new CopyOnWriteArrayList<>();

  private ContextPropagator around(String name) {
    return ContextPropagator.wrapping(
        () ->
            task -> {
              events.add("enter " + name);
              task.run();
              events.add("leave " + name);
            });
  }

  private MillraceExecutor wrappedBy(Consumer<Runnable> wrapper) {
    return open(listening().threads(1).context(ContextPropagator.wrapping(() -> wrapper)));
  }

  @Test
  void wrappersAndInstalledContextsNestInTheOrderGiven() {
    ContextPropagator installed =
        () ->
            () -> {
              events.add("enter b");
              return () -> events.add("leave b");
            };
    MillraceExecutor pool =
        open(builder().context(around("a")).context(installed).context(around("c")));

    pool.execute(() -> events.add("task"));

    finish(pool);
    assertThat(events)
        .containsExactly("enter a", "enter b", "enter c", "task", "leave c", "leave b", "leave a");
  }

  @Test
  void taskThatRunsInItsCallerIsWrappedAndItsFailureCannotBeSwallowed() {
    Consumer<Runnable> swallows =
        task -> {
          try {
            task.run();
          } catch (IllegalStateException e) {
            events.add("swallowed");
          }
        };
    MillraceExecutor pool =
        open(
            listening()
                .threads(1)
                .queueCapacity(0)
                .whenFull(Overload.callerRuns())
                .context(ContextPropagator.wrapping(() -> swallows)));
    occupy(pool);

    assertThatThrownBy(() -> pool.execute(throwing(boom))).isSameAs(boom);
    assertThat(events).containsExactly("swallowed");
  }

  @Test
  void wrapperThatSkipsTheTaskFailsItAndCannotRunItLater() {
    List<Runnable> kept = new CopyOnWriteArrayList<>();
    MillraceExecutor pool = wrappedBy(kept::add);

    assertThat(failureOf(pool.submit(() -> events.add("task"))))
        .hasMessageContaining("without running its task");

    assertThatThrownBy(kept.get(0)::run).hasMessageContaining("must run its task once");
    assertThat(finish(pool).failed()).isOne();
    assertThat(events).isEmpty();
  }

  @Test
  void wrapperThatRepeatsTheTaskIsReportedAndTheTaskRunsOnce() {
    MillraceExecutor pool =
        wrappedBy(
            task -> {
              task.run();
              task.run();
            });

    pool.execute(() -> events.add("task"));

    assertThat(finish(pool).succeeded()).isOne();
    assertThat(events).containsExactly("task");
    assertThat(pools.log().await(pool.name(), "Restoring a context").getThrown())
        .hasMessageContaining("once");
  }

  @Test
  void wrapperThatMovesTheTaskToAnotherThreadFailsIt() {
    MillraceExecutor pool =
        wrappedBy(task -> events.add(Background.run(task::run).failure().getMessage()));

    assertThat(failureOf(pool.submit(NOTHING))).isInstanceOf(IllegalStateException.class);
    assertThat(events).singleElement().asString().contains("on the thread that calls it");
  }

  @Test
  void wrapperThatThrowsFirstFailsTheTask() {
    MillraceExecutor pool = wrappedBy(task -> throwing(boom).run());

    assertThat(failureOf(pool.supply(() -> "never"))).isSameAs(boom);
    assertThat(finish(pool).failed()).isOne();
    assertThat(failures).extracting(TaskFailure::cause).containsExactly(boom);
  }
}
