package dev.millrace.monitor.internal.support;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.task.Named;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DescriberTest {
  private static final String HERE = DescriberTest.class.getName();

  private final Describer describer = new Describer();

  private static class Plain implements Runnable {
    @Override
    public void run() {}
  }

  private static final class OfAKind extends Plain implements Named {
    @Override
    public String kindName() {
      return "billing";
    }
  }

  private static Runnable printing(String text) {
    return new Plain() {
      @Override
      public String toString() {
        return text;
      }
    };
  }

  @AfterEach
  void close() {
    describer.close();
  }

  @Test
  void futureIsShownAsTheTaskInsideIt() {
    assertThat(describer.name(new FutureTask<>(() -> 1))).isEqualTo("lambda in " + HERE);
    assertThat(describer.name(new FutureTask<>(new Plain(), 1))).isEqualTo(HERE + "$Plain");
    assertThat(describer.name(new FutureTask<>(printing("bill [7]"), 1))).isEqualTo("bill [7]");

    ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(1);
    Object timer = timers.schedule(new FutureTask<>(() -> 1), 1, HOURS);
    assertThat(describer.name(timer)).isEqualTo("lambda in " + HERE);
    timers.shutdownNow();
  }

  @Test
  void wrapperThatHidesItsTaskSaysWhatItIs() {
    List<Runnable> tasks = new ArrayList<>();
    var supplied = CompletableFuture.supplyAsync(() -> 1, tasks::add);
    var ran = CompletableFuture.runAsync(() -> {}, tasks::add);
    var stage = CompletableFuture.completedFuture(1).thenApplyAsync(one -> 2, tasks::add);
    FutureTask<?> done = new FutureTask<>(() -> 1);
    done.run();
    tasks.add(done);

    assertThat(List.of(supplied, ran, stage)).noneMatch(CompletableFuture::isDone);
    assertThat(tasks)
        .map(describer::name)
        .containsExactly(
            "a task of CompletableFuture.supplyAsync",
            "a task of CompletableFuture.runAsync",
            "a stage of a CompletableFuture",
            "java.util.concurrent.FutureTask");
  }

  @Test
  void addressesAreLeftOutAndTheUsersOwnTextStays() {
    Runnable lambda = () -> {};

    assertThat(describer.name(new Plain())).isEqualTo(HERE + "$Plain");
    assertThat(describer.name(new OfAKind())).isEqualTo("billing");
    assertThat(describer.name(printing("Traced{" + lambda + "}")))
        .isEqualTo("Traced{lambda in " + HERE + "}");
    assertThat(describer.name(printing("sync.eu@2024"))).isEqualTo("sync.eu@2024");
    assertThat(describer.name(printing(null))).startsWith(HERE + "$");
  }
}
