package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Gate;
import java.util.concurrent.Future;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RenewalTest extends PoolFixture {
  @ParameterizedTest
  @EnumSource
  void idleThreadsEndAndTheNextTaskGetsANewOne(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Gate gate = occupy(pool);
    gate.open();

    pool.renewThreads();

    eventually(() -> gate.threads().stream().noneMatch(Thread::isAlive));
    assertStillWorks(pool);
  }

  @ParameterizedTest
  @EnumSource
  void busyThreadFinishesItsTaskAndLeavesTheQueueToANewOne(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = occupy(pool);
    Future<Thread> next = pool.submit(Thread::currentThread);

    pool.renewThreads();
    gate.open();

    assertThat(resultOf(next)).isNotIn(gate.threads());
    assertThat(gate.interrupts()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void queueStillDrainsAfterShutdown(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(5));
    Gate gate = saturate(pool);
    pool.shutdown();

    pool.renewThreads();
    gate.open();

    assertThat(finish(pool).succeeded()).isEqualTo(6);
  }
}
