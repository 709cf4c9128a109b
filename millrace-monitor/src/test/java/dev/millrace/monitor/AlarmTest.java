package dev.millrace.monitor;

import static dev.millrace.settings.AlarmKind.FAILURES;
import static dev.millrace.settings.AlarmKind.QUEUE_FULL;
import static dev.millrace.settings.AlarmKind.REJECTIONS;
import static dev.millrace.settings.AlarmKind.SETTINGS_CHANGED;
import static dev.millrace.settings.AlarmKind.STALLED;
import static dev.millrace.settings.AlarmKind.STUCK_TASK;
import static dev.millrace.settings.AlarmKind.THREADS_BUSY;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Tuner;
import dev.millrace.monitor.internal.alarm.Health;
import dev.millrace.monitor.internal.alarm.PoolAlarms;
import dev.millrace.settings.SettingsDocument;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Logger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class AlarmTest extends Fixture {
  private static final String OCCUPIED = " The kind \"Fixture.occupy\" holds 1 of 1 busy thread.";
  private static final String FAILING = " The kind \"Fixture.fail\" has all of the failures.";

  private final RuntimeException boom = new IllegalStateException("boom");

  @BeforeEach
  void startMonitor() {
    start(Monitor.builder());
  }

  private MillraceExecutor nearlyFullPool(String... more) throws InterruptedException {
    MillraceExecutor pool = pool("orders", more);
    pool.resize(1, 1);
    pool.setQueueCapacity(10);
    occupy(pool, 1);
    enqueue(pool, 8);
    return pool;
  }

  @Nested
  class EachKind {
    @Test
    void queueNearlyFull() throws Exception {
      MillraceExecutor pool = nearlyFullPool();
      advance(1);
      advance(10);
      gate.countDown();
      awaitRest(pool);
      advance(1);
      advance(10);

      assertThat(notices(pool, QUEUE_FULL))
          .hasSize(2)
          .endsWith("CLEARED It was up for 11 s.")
          .first()
          .asString()
          .startsWith(
              "RAISED The queue is 80% full (8 of 10)."
                  + OCCUPIED
                  + " It is submitted at dev.millrace.monitor.Fixture.occupy(");
    }

    @Test
    void handOffIsNeverAFullQueue() throws Exception {
      MillraceExecutor pool = pool("direct", "threads=1", "queue-capacity=0");
      occupy(pool, 1);
      advance(1);
      advance(60);

      assertThat(notices(pool, QUEUE_FULL)).isEmpty();
      assertThat(notices(pool, THREADS_BUSY)).hasSize(1);
    }

    @Test
    void allThreadsBusyCountsTheThreadsThatCouldStillStart() throws Exception {
      MillraceExecutor pool = pool("orders", "core-threads=1", "max-threads=2");
      occupy(pool, 1);
      advance(1);
      advance(60);
      assertThat(notices(pool, THREADS_BUSY)).isEmpty();

      occupy(pool, 1);
      advance(1);
      advance(60);
      assertThat(briefNotices(pool, THREADS_BUSY))
          .containsExactly(
              "RAISED 2 of 2 threads busy. The kind \"Fixture.occupy\" holds 2 of 2 busy threads.");
    }

    @Test
    void allThreadsBusyIgnoresAMaximumThatCannotBeReached() throws Exception {
      ManagedPool pool = manage(new MillraceExecutor(1, 50, 1, HOURS, new LinkedBlockingQueue<>()));
      ManagedPool scheduler = manage(new MillraceScheduler(1));
      occupy(pool, 1);
      occupy(scheduler, 1);
      advance(1);
      advance(60);

      assertThat(briefNotices(pool, THREADS_BUSY))
          .containsExactly("RAISED 1 of 1 thread busy." + OCCUPIED);
      assertThat(briefNotices(scheduler, THREADS_BUSY))
          .containsExactly("RAISED 1 of 1 thread busy." + OCCUPIED);
    }

    @Test
    void rejectionsCountRefusedAndDroppedTasksForAMinute() throws Exception {
      MillraceExecutor pool = pool("orders", "threads=1", "queue-capacity=0");
      occupy(pool, 1);
      assertThatThrownBy(() -> enqueue(pool, 1)).isInstanceOf(RejectedExecutionException.class);
      pool.retune("test", Map.of("when-full", "discard"));
      enqueue(pool, 2);
      advance(1);
      advance(59);
      assertThat(briefNotices(pool, REJECTIONS))
          .containsExactly("RAISED 3 tasks refused or dropped in the last minute." + OCCUPIED);

      advance(1);
      assertThat(notices(pool, REJECTIONS)).endsWith("CLEARED It was up for 60 s.");
    }

    @Test
    void failuresAddUpWithinAMinuteOnly() throws Exception {
      MillraceExecutor pool = pool("orders");
      fail(pool, 9, boom);
      advance(1);
      fail(pool, 9, boom);
      advance(60);
      assertThat(notices(pool, FAILURES)).isEmpty();

      fail(pool, 1, boom);
      advance(1);
      assertThat(briefNotices(pool, FAILURES))
          .containsExactly("RAISED 10 tasks failed in the last minute." + FAILING);
    }

    @Test
    void stuckTaskIsNamedWhileItStillRuns() throws Exception {
      MillraceExecutor pool = pool("orders", "alarms.stuck-task.threshold=50ms");
      pool.submit(new Named("export\nledger", AlarmTest.this::waitAtGate));
      awaitRunning(pool, Duration.ofMillis(50));
      advance(1);
      assertThat(notices(pool, STUCK_TASK))
          .singleElement()
          .asString()
          .matches("RAISED A task has been running for .* on orders-1. It is export ledger.");

      gate.countDown();
      awaitRest(pool);
      advance(1);
      assertThat(notices(pool, STUCK_TASK)).endsWith("CLEARED It was up for 1 s.");
    }

    @Test
    void stuckTaskWhoseNameIsLockedIsReportedByItsClass() throws Exception {
      MillraceExecutor pool = pool("orders", "alarms.stuck-task.threshold=50ms");
      pool.execute(new LockedTask());
      awaitRunning(pool, Duration.ofMillis(50));
      advance(1);

      assertThat(notices(pool, STUCK_TASK)).singleElement().asString().endsWith("$LockedTask.");
    }

    @Test
    void stallNeedsWaitingTasksAndNoneEnding() throws Exception {
      MillraceExecutor pool = pool("orders", "threads=1");
      Semaphore turns = new Semaphore(0);
      closeLater(() -> turns.release(2));
      pool.execute(new Job("wait", turns::acquireUninterruptibly));
      eventually().until(() -> pool.getActiveCount() == 1);
      advance(1);
      advance(30);
      pool.execute(new Job("wait", turns::acquireUninterruptibly));
      enqueue(pool, 1);
      eventually().until(() -> !pool.oldestQueuedAge().isZero());
      advance(1);
      advance(9);
      assertThat(notices(pool, STALLED)).isEmpty();

      advance(1);
      turns.release();
      eventually().until(() -> pool.getCompletedTaskCount() == 1);
      advance(1);
      assertThat(briefNotices(pool, STALLED))
          .containsExactly(
              "RAISED Tasks are waiting, and none has ended for 10 s. The kind \"wait\" holds 1 of 1 busy thread.",
              "CLEARED It was up for 1 s.");
    }

    @Test
    void stallIsSeenInAForeignQueueButNotInTimersThatAreNotDue() throws Exception {
      ManagedPool pool = manage(new MillraceExecutor(1, 1, 1, HOURS, new LinkedBlockingQueue<>()));
      MillraceScheduler scheduler = manage(MillraceScheduler.builder("chores").build());
      occupy(pool, 1);
      enqueue(pool, 1);
      scheduler.schedule(() -> {}, 1, HOURS);
      eventually().until(() -> !pool.oldestQueuedAge().isZero());
      advance(1);
      advance(10);

      assertThat(notices(pool, STALLED)).hasSize(1);
      assertThat(notices(scheduler, STALLED)).isEmpty();
    }

    @Test
    void settingsChangeSaysWhatAndWhoEachTime() throws Exception {
      MillraceExecutor pool = pool("orders", "alarms.settings-changed.quiet-period=0s");
      pool.retune("the operator", Map.of("queue-capacity", "5"));
      advance(1);
      advance(1);
      pool.setQueueCapacity(6);
      advance(1);
      advance(60);

      assertThat(notices(pool, SETTINGS_CHANGED))
          .containsExactly(
              "RAISED Changed by the operator: queue-capacity from 10000 to 5.",
              "RAISED Changed by code: queue-capacity from 5 to 6.",
              "CLEARED It was up for 62 s.");
    }

    @Test
    void settingsChangesInTheQuietPeriodAreAllToldWhenItEnds() throws Exception {
      MillraceExecutor pool = pool("orders");
      for (int capacity = 5; capacity <= 7; capacity++) {
        pool.setQueueCapacity(capacity);
        advance(1);
        advance(60);
      }
      advance(117);
      assertThat(notices(pool, SETTINGS_CHANGED)).hasSize(2);

      advance(1);
      advance(1);
      assertThat(notices(pool, SETTINGS_CHANGED))
          .endsWith(
              "RAISED Changed by code: queue-capacity from 5 to 6, queue-capacity from 6 to 7.",
              "CLEARED It was up for 4 min.");
    }

    @Test
    void settingsChangesBetweenTwoReadingsShareANotice() throws Exception {
      MillraceExecutor pool = pool("orders");
      pool.retune("the operator", Map.of("keep-alive", "5s"));
      for (int capacity = 1; capacity <= 100; capacity++) {
        pool.setQueueCapacity(capacity);
      }
      advance(1);

      assertThat(notices(pool, SETTINGS_CHANGED))
          .singleElement()
          .asString()
          .startsWith("RAISED Changed by the operator: keep-alive from 1m to 5s; by code: queue")
          .endsWith("from 5 to 6, queue-capacity from 6 to 7; and 93 more.");
    }
  }

  @Nested
  class Rules {
    @Test
    void conditionMustHoldForTheWholeDuration() throws Exception {
      MillraceExecutor pool = nearlyFullPool();
      advance(1);
      advance(9);
      pool.getQueue().poll();
      advance(1);
      enqueue(pool, 1);
      advance(1);
      advance(9);
      assertThat(notices(pool, QUEUE_FULL)).isEmpty();

      advance(1);
      assertThat(notices(pool, QUEUE_FULL)).hasSize(1);
    }

    @Test
    void oneGoodReadingDoesNotClearAndALongAlarmIsNotRepeated() throws Exception {
      MillraceExecutor pool = nearlyFullPool();
      advance(1);
      advance(10);
      pool.getQueue().poll();
      advance(1);
      enqueue(pool, 1);
      advance(1);
      advance(3_600);

      assertThat(notices(pool, QUEUE_FULL)).hasSize(1);
    }

    @Test
    void alarmThatComesAndGoesInTheQuietPeriodSendsNothing() throws Exception {
      MillraceExecutor pool = pool("orders");
      for (int i = 0; i < 3; i++) {
        fail(pool, 10, boom);
        advance(1);
        assertThat(monitored(pool).status(pool).health()).isEqualTo(Health.WARNING);
        advance(60);
      }
      advance(300);

      assertThat(briefNotices(pool, FAILURES))
          .containsExactly(
              "RAISED 10 tasks failed in the last minute." + FAILING,
              "CLEARED It was up for 60 s.");
    }

    @Test
    void alarmThatOutlastsTheQuietPeriodIsSentWhenItEnds() throws Exception {
      MillraceExecutor pool = nearlyFullPool("alarms.queue-full.duration=0s");
      advance(1);
      pool.getQueue().poll();
      advance(1);
      enqueue(pool, 1);
      advance(298);
      assertThat(notices(pool, QUEUE_FULL)).hasSize(2);

      advance(1);
      assertThat(notices(pool, QUEUE_FULL)).hasSize(3).last().asString().startsWith("RAISED");
    }

    @Test
    void thresholdAndSwitchChangeLive() throws Exception {
      MillraceExecutor pool = nearlyFullPool("alarms.queue-full.threshold=90%");
      advance(1);
      advance(10);
      assertThat(notices(pool, QUEUE_FULL)).isEmpty();

      pool.retune("test", Map.of("alarms.queue-full.threshold", "50%"));
      advance(1);
      advance(10);
      pool.retune("test", Map.of("alarms.queue-full.enabled", "false"));
      advance(1);
      assertThat(notices(pool, QUEUE_FULL)).hasSize(2).last().asString().startsWith("CLEARED");
    }

    @Test
    void onlyTheLatestNoticesAreKept() throws Exception {
      MillraceExecutor pool = pool("orders", "alarms.settings-changed.quiet-period=0s");
      for (int capacity = 1; capacity <= 40; capacity++) {
        pool.setQueueCapacity(capacity);
        advance(1);
      }

      assertThat(notices(pool, SETTINGS_CHANGED))
          .hasSize(PoolAlarms.NOTICES_KEPT)
          .endsWith("RAISED Changed by code: queue-capacity from 39 to 40.");
    }
  }

  @Nested
  class Lifetimes {
    @Test
    void endOfAPoolClearsItsAlarms() throws Exception {
      MillraceExecutor pool = pool("orders");
      fail(pool, 10, boom);
      advance(1);
      pool.shutdown();
      assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
      monitor.close();

      assertThat(log).anyMatch(line -> line.contains("cleared the alarm failures: The pool has"));
    }

    @Test
    void closingTheMonitorClearsNothing() throws Exception {
      fail(pool("orders"), 10, boom);
      advance(1);
      monitor.close();

      assertThat(log).anyMatch(l -> l.contains("raised")).noneMatch(l -> l.contains("cleared"));
    }

    @Test
    void whatHappenedBeforeTheMonitorStartedRaisesNothing() throws Exception {
      MillraceExecutor pool = pool("orders");
      fail(pool, 10, boom);
      start(Monitor.builder());
      advance(1);
      assertThat(notices(pool, FAILURES)).isEmpty();

      fail(pool, 10, boom);
      advance(1);
      assertThat(notices(pool, FAILURES)).hasSize(1);
    }

    @Test
    void settingsThatAPoolIsBornWithAreNoChange() throws Exception {
      Tuner file = closeLater(new Tuner("a file"));
      file.apply(SettingsDocument.of(Map.of("millrace.pools.orders.threads", "3")));
      MillraceExecutor pool = manage(file.executor("orders").build());
      advance(1);

      assertThat(pool.getMaximumPoolSize()).isEqualTo(3);
      assertThat(notices(pool, SETTINGS_CHANGED)).isEmpty();
    }

    @Test
    void poolThatThrowsKeepsNoOtherFromBeingRead() throws Exception {
      AtomicBoolean broken = new AtomicBoolean();
      manage(
          new MillraceExecutor(1, 1, 1, HOURS, new LinkedBlockingQueue<>()) {
            @Override
            public long getCompletedTaskCount() {
              if (broken.get()) {
                throw boom;
              }
              return super.getCompletedTaskCount();
            }
          });
      MillraceExecutor pool = pool("orders");
      fail(pool, 10, boom);
      broken.set(true);
      for (int i = 0; i < 10; i++) {
        advance(1);
      }

      assertThat(notices(pool, FAILURES)).hasSize(1);
      assertThat(log).filteredOn(line -> line.contains("could not be read")).hasSize(3);
    }

    @Test
    void errorFromTheLogDoesNotStopTheReadings() throws Exception {
      manage(
          new MillraceExecutor(1, 1, 1, HOURS, new LinkedBlockingQueue<>()) {
            @Override
            public long getCompletedTaskCount() {
              throw boom;
            }
          });
      MillraceExecutor pool = pool("orders");
      Logger.getLogger("dev.millrace")
          .setFilter(
              line -> {
                throw new NoClassDefFoundError("a broken logging back end");
              });
      advance(1);

      assertThat(monitor.history(pool)).hasSize(1);
    }
  }
}
