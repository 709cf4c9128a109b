package dev.millrace.sizing;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.Await.untilAsserted;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.internal.queue.Channel;
import dev.millrace.policy.Overload;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.SizingAdvice.Reason;
import dev.millrace.testing.Background;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** On real threads, a task waits only for a reason, and the pool says which. */
class ReasonToWaitTest {
  private static final List<String> ONE_CPU = List.of("-XX:ActiveProcessorCount=1");

  @RegisterExtension final PoolExtension pools = new PoolExtension();

  @Test
  void threadsThatWaitInNativeCodeDoNotCountAsComputing() throws Exception {
    int readers = Math.min(4 * Runtime.getRuntime().availableProcessors() + 20, 256);
    MillraceExecutor pool = pools.manage(MillraceExecutor.builder(uniqueName()).build());
    CountDownLatch reading = new CountDownLatch(readers);
    for (int i = 0; i < readers; i++) {
      pool.submit(
          () -> {
            Pipe pipe = Pipe.open();
            try (var source = pipe.source()) {
              reading.countDown();
              return source.read(ByteBuffer.allocate(1));
            } finally {
              pipe.sink().close();
            }
          });
    }

    eventually(() -> reading.getCount() == 0);
    assertThat(pool.getActiveCount()).isEqualTo(readers);
  }

  @Test
  void adviceSaysThatTasksWaitForTheMaximumAndThenThatNoneEnds() {
    MillraceExecutor pool =
        pools.manage(MillraceExecutor.builder(uniqueName()).autoSize(1, 3).build());
    Gate gate = pools.gate();
    for (int i = 0; i < 4; i++) {
      pool.execute(gate);
    }

    untilAsserted(
        () ->
            assertThat(pool.sizingAdvice().decisions())
                .anySatisfy(
                    decision -> {
                      assertThat(decision.reason()).isEqualTo(Reason.AT_MAXIMUM);
                      assertThat(decision.explanation())
                          .startsWith("Holding at 3: work waits")
                          .endsWith("this is the maximum.");
                    }));
    eventually(() -> pool.sizingAdvice().reason() == Reason.BLOCKED);
  }

  @Test
  void shortTaskPassesLongComputationsButManyOfThoseWaitForTheCpus() throws Exception {
    assertThat(ForkedJvm.run(Computations.class, ONE_CPU).outputOfSuccess())
        .contains("passed", "work waits, but CPU use is", "CPU time is the limit");
  }

  @Test
  void risingLimitWakesNoSubmitterThatHasToGoOnWaiting() throws Exception {
    assertThat(ForkedJvm.run(BlockedSubmitters.class, ONE_CPU).outputOfSuccess())
        .contains("undisturbed");
  }

  /** Computes until it is told to stop, and then waits at its gate. */
  static final class Computation implements Runnable {
    final Gate gate = new Gate();
    volatile boolean stopped;

    @Override
    public void run() {
      while (!stopped) {
        Thread.onSpinWait();
      }
      gate.run();
    }
  }

  static final class Computations {
    public static void main(String[] arguments) throws Exception {
      MillraceExecutor pool = MillraceExecutor.builder("computations").daemon(true).build();
      Computation endless = new Computation();
      pool.execute(endless);
      pool.execute(endless);
      System.out.println(pool.submit(() -> "passed").get());

      for (int i = 0; i < 40; i++) {
        pool.execute(endless);
      }
      untilAsserted(
          () -> {
            SizingAdvice advice = pool.sizingAdvice();
            assertThat(advice.reason()).isEqualTo(Reason.CPU_LIMIT);
            assertThat(advice.explanation()).startsWith("Holding at");
            System.out.println(advice.explanation());
          });
      assertThat(pool.getLargestPoolSize()).isLessThanOrEqualTo(4 + 4);
    }
  }

  static final class BlockedSubmitters {
    private static final int MAX = 24;

    public static void main(String[] arguments) {
      MillraceExecutor pool =
          MillraceExecutor.builder("blocked")
              .autoSize(1, MAX)
              .queueCapacity(MAX)
              .whenFull(Overload.block())
              .daemon(true)
              .build();
      Computation task = new Computation();
      List<Background<Void>> submitters = new ArrayList<>();
      for (int i = 0; i < 2 * MAX + 5; i++) {
        submitters.add(Background.run(() -> pool.execute(task)));
      }
      eventually(() -> pool.sizingAdvice().reason() == Reason.CPU_LIMIT);
      eventually(() -> submitters.stream().allMatch(one -> one.isDone() || isInLine(one)));
      Map<Background<Void>, Long> parksBefore = new HashMap<>();
      submitters.forEach(one -> parksBefore.put(one, parks(one)));

      task.stopped = true;
      task.gate.awaitArrivals(MAX);

      eventually(() -> submitters.stream().filter(Background::isDone).count() == 2 * MAX);
      assertThat(submitters)
          .filteredOn(one -> !one.isDone())
          .hasSize(5)
          .allSatisfy(one -> assertThat(parks(one)).isEqualTo(parksBefore.get(one)));
      System.out.println("undisturbed");
      System.exit(0);
    }

    private static boolean isInLine(Background<Void> submitter) {
      return submitter.thread().getState() == Thread.State.WAITING
          && LockSupport.getBlocker(submitter.thread()) instanceof Channel;
    }

    private static long parks(Background<Void> submitter) {
      var info = ManagementFactory.getThreadMXBean().getThreadInfo(submitter.thread().getId());
      return info == null ? 0 : info.getWaitedCount();
    }
  }
}
