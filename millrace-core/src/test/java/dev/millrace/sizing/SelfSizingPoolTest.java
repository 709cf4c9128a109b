package dev.millrace.sizing;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.Await.untilAsserted;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.condition.JRE.JAVA_21;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.policy.Overload;
import dev.millrace.stats.SizingAdvice.Reason;
import dev.millrace.stats.SizingDecision;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import dev.millrace.testing.Threads;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A real pool is steered by the controller, within its bounds, and tells of its decisions. */
class SelfSizingPoolTest {
  private static final int CPUS = Runtime.getRuntime().availableProcessors();

  /** More than a pool starts with. */
  private static final int MANY = Math.min(CPUS + 14, 256);

  @RegisterExtension final PoolExtension pools = new PoolExtension();

  @Test
  void builderSizesItselfUnlessThreadsIsCalledLast() {
    assertThat(open(builder()).sizingAdvice().selfSizing()).isTrue();
    assertThat(open(builder().threads(4).autoSize(1, 8)).sizingAdvice().selfSizing()).isTrue();
    assertThat(open(builder().autoSize(1, 8).threads(4)).sizingAdvice().selfSizing()).isFalse();
    assertThat(open(builder().threads(1, 8)).sizingAdvice().selfSizing()).isFalse();
  }

  @Test
  void gettersReturnTheBoundsAndTheLimitBeginsAtTheCpuCount() {
    MillraceExecutor pool = open(builder().autoSize(1, 1_000));

    assertThat(pool.getCorePoolSize()).isEqualTo(1);
    assertThat(pool.getMaximumPoolSize()).isEqualTo(1_000);
    assertThat(pool.sizingAdvice().limit()).isEqualTo(CPUS);
    assertThat(pools.manage(Pools.forIo(uniqueName())).sizingAdvice().limit())
        .isEqualTo(Math.min(2 * CPUS, 256));
  }

  @ParameterizedTest
  @CsvSource({"-1, 4", "5, 4", "0, 0"})
  void badBoundsAreNamed(int min, int max) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder().autoSize(min, max))
        .withMessageContainingAll("autoSize", "min was " + min, "max " + max);
  }

  @Test
  void tasksThatMeetAtABarrierFinish() throws Exception {
    meet(open(builder().autoSize(0, MANY)));
  }

  @Test
  @EnabledForJreRange(min = JAVA_21)
  void virtualThreadsMeetAtABarrier() throws Exception {
    Object virtual = Thread.class.getMethod("ofVirtual").invoke(null);
    ThreadFactory factory =
        (ThreadFactory)
            Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(virtual);

    meet(open(builder().autoSize(1, MANY).threadFactory(factory)));
  }

  @Test
  void poolWithNoQueueRefusesNothingBelowItsMaximum() {
    MillraceExecutor pool = open(builder().autoSize(1, MANY).queueCapacity(0));

    block(pool, MANY).awaitArrivals(MANY);
  }

  @Test
  void poolWhoseQueueIsTakenAwayRefusesNothingBelowItsMaximum() {
    MillraceExecutor pool = open(builder().autoSize(1, MANY));

    pool.setQueueCapacity(0);

    assertThat(pool.sizingAdvice().limit()).isEqualTo(MANY);
    block(pool, MANY).awaitArrivals(MANY);
  }

  @Test
  void queueStillDrainsAtABarrierAfterShutdown() {
    MillraceExecutor pool = open(builder().autoSize(1, MANY).whenFull(Overload.block()));
    Gate gate = block(pool, MANY);

    pool.shutdown();

    gate.awaitArrivals(MANY);
  }

  @Test
  void resizeMovesTheBoundsAndSizingGoesOn() {
    MillraceExecutor pool = open(builder().autoSize(1, 3));
    Gate gate = block(pool, MANY);
    gate.awaitArrivals(3);
    eventually(() -> pool.sizingAdvice().evidence().backlogShare() > 0);
    assertThat(pool.getPoolSize()).isEqualTo(3);

    pool.resize(2, MANY);

    gate.awaitArrivals(MANY);
    assertThat(pool.sizingAdvice().selfSizing()).isTrue();
  }

  @Test
  void listenerHearsEveryDecisionInOrderThoughItThrows() {
    List<SizingDecision> heard = new CopyOnWriteArrayList<>();
    MillraceExecutor pool =
        open(
            builder()
                .autoSize(1, MANY)
                .onSizing(
                    decision -> {
                      heard.add(decision);
                      throw new IllegalStateException("from the listener");
                    }));

    block(pool, MANY).awaitArrivals(MANY);

    untilAsserted(() -> assertThat(heard).isEqualTo(pool.sizingAdvice().decisions()));
    assertThat(heard.get(0).pool()).isEqualTo(pool.name());
    assertThat(heard.get(0).from()).isEqualTo(CPUS);
    assertThat(heard.get(0).reason()).isIn(Reason.MORE_MAY_PAY, Reason.BLOCKED);
    assertThat(heard.get(0).explanation()).startsWith("Growing to ");
    assertThat(heard.get(heard.size() - 1).to()).isEqualTo(MANY);
  }

  @Test
  void stuckListenerDoesNotHoldUpSizing() {
    Gate stuck = pools.gate();
    MillraceExecutor pool = open(builder().autoSize(1, 4 * MANY).onSizing(unused -> stuck.run()));

    block(pool, 4 * MANY).awaitArrivals(4 * MANY);

    stuck.awaitArrivals(1);
    assertThat(stuck.arrivals()).isEqualTo(1);
  }

  @Test
  void idlePoolGivesBackItsThreadsAndThenNeedsNoHelper() throws Exception {
    assertThat(ForkedJvm.run(Idle.class, List.of("-XX:ActiveProcessorCount=3")).outputOfSuccess())
        .contains("limit 3, threads 3");
  }

  @Test
  void poolGrowsInARuntimeWithoutTheManagementModule() throws Exception {
    assertThat(
            ForkedJvm.run(Meeting.class, List.of("--limit-modules", "java.base")).outputOfSuccess())
        .contains("met");
  }

  static final class Meeting {
    public static void main(String[] arguments) throws Exception {
      try (MillraceExecutor pool = MillraceExecutor.builder("meeting").build()) {
        meet(pool);
        System.out.println("met");
      }
    }
  }

  static final class Idle {
    public static void main(String[] arguments) throws Exception {
      try (MillraceExecutor pool = MillraceExecutor.builder("idle").build()) {
        meet(pool);
        eventually(
            () ->
                Threads.alive().stream()
                    .noneMatch(thread -> thread.getName().matches(".*-(housekeeper|notifier)")));
        System.out.println(
            "limit " + pool.sizingAdvice().limit() + ", threads " + pool.getPoolSize());
      }
    }
  }

  private static void meet(MillraceExecutor pool) throws Exception {
    CyclicBarrier barrier = new CyclicBarrier(MANY);
    Callable<Integer> party = barrier::await;
    for (Future<Integer> place : pool.invokeAll(Collections.nCopies(MANY, party))) {
      assertThat(place.get()).isBetween(0, MANY - 1);
    }
  }

  private Gate block(MillraceExecutor pool, int tasks) {
    Gate gate = pools.gate();
    Collections.nCopies(tasks, gate).forEach(pool::execute);
    return gate;
  }

  private MillraceExecutor open(ExecutorBuilder builder) {
    return pools.manage(builder.build());
  }

  private static ExecutorBuilder builder() {
    return MillraceExecutor.builder(uniqueName());
  }
}
