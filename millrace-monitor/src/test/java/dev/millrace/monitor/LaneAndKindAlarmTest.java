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
import dev.millrace.queue.WorkQueue;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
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

  private static void submitUntilHeldBack(MillraceExecutor pool, Runnable submitSickTask) {
    eventually()
        .pollInterval(Duration.ofMillis(10))
        .until(
            () -> {
              pool.execute(new Job("healthy", () -> {}));
              submitSickTask.run();
              return pool.kinds().stream().anyMatch(kind -> kind.heldBack() && kind.queued() > 5);
            });
  }

  private void bill(MillraceExecutor pool) {
    var unused = CompletableFuture.runAsync(this::waitAtGate, pool);
  }

  @Test
  void kindThatIsHeldBackIsNamedWithItsThreadsQueueAndSubmitter() throws Exception {
    MillraceExecutor pool = manage(MillraceExecutor.builder("orders").autoSize(18, 20).build());
    submitUntilHeldBack(pool, () -> bill(pool));
    advance(1);
    advance(29);
    assertThat(notices(pool, HELD_BACK)).isEmpty();

    advance(1);
    assertThat(notices(pool, HELD_BACK))
        .singleElement()
        .asString()
        .startsWith("RAISED The pool is holding back \"LaneAndKindAlarmTest.bill\", so that others")
        .containsPattern(
            "The kind \"LaneAndKindAlarmTest.bill\" has \\d+ threads and \\d+ tasks queued")
        .contains("submitted at dev.millrace.monitor.LaneAndKindAlarmTest.bill(");

    gate.countDown();
    awaitRest(pool);
    advance(1);
    advance(10);
    assertThat(notices(pool, HELD_BACK)).last().asString().startsWith("CLEARED");
  }

  @Test
  void longWaitOfAHeldBackKindIsAWarningBeforeItsNoticeIsDue() throws Exception {
    AtomicInteger waited = new AtomicInteger(4);
    MillraceExecutor pool =
        manage(
            new MillraceExecutor(18, 20, 1, TimeUnit.HOURS, new WorkQueue<>(10_000)) {
              @Override
              public Duration oldestQueuedAge() {
                return Duration.ofSeconds(waited.get());
              }
            });
    pool.retune("test", "auto-size=true");
    submitUntilHeldBack(pool, () -> bill(pool));
    advance(1);
    assertThat(monitored(pool).status(pool).health()).isEqualTo(Health.HEALTHY);

    waited.set(9);
    advance(1);
    assertThat(monitored(pool).status(pool).health()).isEqualTo(Health.WARNING);
    assertThat(monitored(pool).status(pool).reasons().get(0).text())
        .isEqualTo(
            "The pool is holding back \"LaneAndKindAlarmTest.bill\", so that others find a thread."
                + " A task has waited 9 s.");
    assertThat(notices(pool, HELD_BACK)).isEmpty();

    pool.retune("test", "alarms.held-back.duration=10m");
    advance(1);
    assertThat(monitored(pool).status(pool).reasons()).noneMatch(each -> each.kind() == HELD_BACK);
  }

  @Test
  void laneThatTakesThePoolsThreadsIsHeldBackToo() throws Exception {
    MillraceExecutor pool = manage(MillraceExecutor.builder("orders").autoSize(18, 20).build());
    submitUntilHeldBack(pool, () -> pool.lane("db").execute(this::waitAtGate));
    advance(1);
    advance(30);

    assertThat(notices(pool, HELD_BACK)).singleElement().asString().contains("The lane \"db\" has");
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
  void fullQueueThatCannotListItsTasksIsStillReported() throws Exception {
    ArrayBlockingQueue<Runnable> queue =
        new ArrayBlockingQueue<>(2) {
          @Override
          public Object[] toArray() {
            if (gate.getCount() > 0) {
              throw new UnsupportedOperationException();
            }
            return super.toArray();
          }
        };
    MillraceExecutor pool = manage(new MillraceExecutor(1, 1, 1, HOURS, queue));
    occupy(pool, 1);
    enqueue(pool, 2);
    advance(1);
    advance(10);

    assertThat(notices(pool, QUEUE_FULL)).singleElement().asString().contains("100% full");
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
