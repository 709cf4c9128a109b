package dev.millrace.monitor;

import static dev.millrace.settings.AlarmKind.HELD_BACK;
import static dev.millrace.settings.AlarmKind.QUEUE_FULL;
import static dev.millrace.settings.AlarmKind.STALLED;
import static dev.millrace.settings.AlarmKind.THREADS_BUSY;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.monitor.internal.alarm.Health;
import java.util.concurrent.ArrayBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LaneAndKindAlarmTest extends Fixture {
  @BeforeEach
  void startMonitor() {
    start(Monitor.builder());
  }

  private void assertHealthyAfterTwoMinutes(MillraceExecutor pool) throws Exception {
    eventually().until(() -> pool.oldestQueuedAge().toMillis() > 100);
    advance(1);
    advance(60);
    advance(60);
    assertThat(monitored(pool).status(pool).reasons())
        .allMatch(reason -> reason.health() == Health.HEALTHY);
    assertThat(notices(pool, STALLED)).isEmpty();
    assertThat(notices(pool, THREADS_BUSY)).isEmpty();
  }

  private void bill(MillraceExecutor pool) {
    pool.execute(new Job("Orders.bill", this::waitAtGate));
  }

  @Test
  void kindThatIsHeldBackIsNamedWithItsThreadsQueueAndSubmitter() throws Exception {
    MillraceExecutor pool = manage(MillraceExecutor.builder("orders").autoSize(18, 20).build());
    eventually()
        .until(
            () -> {
              pool.execute(new Job("Orders.list", () -> {}));
              bill(pool);
              return pool.kinds().stream().anyMatch(kind -> kind.heldBack() && kind.queued() > 5);
            });
    advance(1);
    advance(29);
    assertThat(notices(pool, HELD_BACK)).isEmpty();

    advance(1);
    assertThat(notices(pool, HELD_BACK))
        .singleElement()
        .asString()
        .matches(
            "RAISED The pool is holding back \"Orders.bill\", so that others find a thread\\."
                + " The kind \"Orders.bill\" has \\d+ threads and \\d+ tasks queued, and is"
                + " submitted at .*LaneAndKindAlarmTest.bill\\(LaneAndKindAlarmTest.java:\\d+\\)\\.");

    gate.countDown();
    awaitRest(pool);
    advance(1);
    advance(10);
    assertThat(notices(pool, HELD_BACK)).last().asString().startsWith("CLEARED");
  }

  @Test
  void backlogOfAFixedPoolIsNotHeldBack() throws Exception {
    MillraceExecutor pool = pool("batch", "threads=2");
    occupy(pool, 2);
    enqueue(pool, 50);
    advance(1);
    advance(60);

    assertThat(notices(pool, HELD_BACK)).isEmpty();
  }

  @Test
  void waitForALanesRateIsHealthyEvenInAPoolWithNoThread() throws Exception {
    MillraceExecutor pool = pool("mail", "threads=1", "core-timeout=true", "keep-alive=1ms");
    enqueue(pool.lane("digest", lane -> lane.maxRate(0.001)), 3);
    eventually().until(() -> pool.getCompletedTaskCount() == 1 && pool.getActiveCount() == 0);

    assertHealthyAfterTwoMinutes(pool);
  }

  @Test
  void waitForALanesLimitIsHealthyBesideIdleThreads() throws Exception {
    MillraceExecutor pool = pool("orders", "threads=4");
    pool.prestartAllCoreThreads();
    Lane db = pool.lane("db", lane -> lane.maxConcurrency(1));
    occupy(db, 1);
    enqueue(db, 3);

    assertHealthyAfterTwoMinutes(pool);
  }

  @Test
  void waitForAKeyIsHealthyWhileThePoolsOnlyThreadIsBusy() throws Exception {
    MillraceExecutor pool = pool("orders");
    KeyedExecutor<Integer> customers = pool.keyed("customers");
    occupy(task -> customers.execute(7, task), 1);
    customers.execute(7, () -> {});

    assertHealthyAfterTwoMinutes(pool);
  }

  @Test
  void lanesTasksAreStalledIfThePoolHasNoThreadForThem() throws Exception {
    MillraceExecutor fixed = pool("fixed", "threads=1");
    MillraceExecutor queueFirst =
        manage(new MillraceExecutor(1, 9, 1, HOURS, new ArrayBlockingQueue<>(100)));
    occupy(fixed, 1);
    occupy(queueFirst, 1);
    enqueue(fixed.lane("db"), 1);
    enqueue(queueFirst.lane("db"), 1);
    advance(1);
    advance(10);

    assertThat(notices(fixed, STALLED)).hasSize(1);
    assertThat(notices(queueFirst, STALLED)).hasSize(1);
  }

  @Test
  void laneThatFillsTheSharedQueueIsNamed() throws Exception {
    MillraceExecutor pool = pool("orders", "threads=2", "queue-capacity=100");
    Lane db = pool.lane("db", lane -> lane.maxConcurrency(1));
    occupy(db, 1);
    enqueue(db, 80);
    advance(1);
    advance(10);

    assertThat(notices(pool, QUEUE_FULL))
        .singleElement()
        .asString()
        .startsWith(
            "RAISED The queue is 80% full (80 of 100). The lane \"db\" has 1 thread and 80 tasks");
  }
}
