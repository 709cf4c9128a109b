package dev.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.delivery.Backlog;
import dev.millrace.settings.AlarmKind;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

class ReceiverTest extends Fixture {
  private final BlockingQueue<AlarmNotice> heard = new LinkedBlockingQueue<>();

  static Notice notice(String message) {
    return new Notice(
        Instant.parse("2026-03-04T05:06:07Z"),
        "shop-1",
        "orders",
        7,
        AlarmKind.QUEUE_FULL,
        Notice.State.RAISED,
        message);
  }

  private void send(int from, int to) {
    for (int i = from; i <= to; i++) {
      monitor.receivers().send(notice("number " + i));
    }
  }

  @Test
  void runningMonitorTellsTheListenerAndTheLogUnprompted() throws Exception {
    Monitor.Builder builder = Monitor.builder().interval(Duration.ofMillis(20)).instance("shop-1");
    Monitor running = closeLater(builder.onAlarm(heard::add).start());
    MillraceExecutor pool = pool("orders", "alarms.failures.threshold=1");
    fail(pool, 1, new IllegalStateException());

    AlarmNotice raised = heard.take();
    pool.shutdown();
    AlarmNotice cleared = heard.take();
    running.close();

    assertThat(raised)
        .extracting("instance", "pool", "poolId", "kind", "state")
        .containsExactly(
            "shop-1", "orders", pool.id(), AlarmKind.FAILURES, AlarmNotice.State.RAISED);
    assertThat(cleared.state()).isEqualTo(AlarmNotice.State.CLEARED);
    assertThat(log)
        .anyMatch(line -> line.startsWith("WARNING") && line.contains(raised.toString()))
        .anyMatch(line -> line.startsWith("INFO") && line.contains(cleared.toString()));
    assertThat(raised)
        .hasToString("Pool \"orders\" raised the alarm failures: " + raised.message());
    assertThat(raised.message()).startsWith("1 task failed in the last minute. The kind");
  }

  @Test
  void blockedListenerHoldsUpNoPoolNoReadingAndNoOtherListener() throws Exception {
    start(Monitor.builder().onAlarm(notice -> waitAtGate()).onAlarm(heard::add));
    MillraceExecutor pool = pool("orders");

    fail(pool, 10, new IllegalStateException());
    advance(1);
    advance(60);

    assertThat(heard.take().state()).isEqualTo(AlarmNotice.State.RAISED);
    assertThat(heard.take().state()).isEqualTo(AlarmNotice.State.CLEARED);
    assertThat(pool.submit(() -> "served").get()).isEqualTo("served");
    assertThat(ourThreads()).isNotEmpty().allMatch(Thread::isDaemon);
  }

  @Test
  void listenerThatFallsBehindLosesTheOldestAndThatIsLogged() throws Exception {
    CountDownLatch blocked = new CountDownLatch(1);
    start(
        Monitor.builder()
            .logAlarms(false)
            .onAlarm(
                notice -> {
                  blocked.countDown();
                  waitAtGate();
                  heard.add(notice);
                }));
    send(0, 0);
    blocked.await();
    send(1, 1_500);
    gate.countDown();

    eventually().until(() -> heard.size() == 1 + Backlog.CAPACITY);
    assertThat(heard).extracting("message").startsWith("number 0", "number 501", "number 502");
    assertThat(log).singleElement().asString().contains("listener-1 fell 1,000 notices behind");
  }

  @Test
  void listenerThatThrowsStillGetsEveryNoticeAndTheLogStaysShort() {
    start(
        Monitor.builder()
            .logAlarms(false)
            .onAlarm(
                notice -> {
                  heard.add(notice);
                  throw new AssertionError("broken listener");
                }));
    send(1, 50);

    eventually().until(() -> heard.size() == 50);
    assertThat(log).hasSize(3).allMatch(line -> line.contains("broken listener"));
  }

  @Test
  void listenerThatInterruptsItsThreadStillGetsEveryNotice() {
    start(
        Monitor.builder()
            .logAlarms(false)
            .onAlarm(
                notice -> {
                  if (!Thread.currentThread().isInterrupted()) {
                    heard.add(notice);
                  }
                  Thread.currentThread().interrupt();
                }));
    send(1, 50);
    monitor.close();

    assertThat(heard).hasSize(50);
  }

  @Test
  void activeAlarmsAreThoseUpNowEvenInAQuietPeriod() throws Exception {
    start(Monitor.builder().instance("shop-1"));
    MillraceExecutor pool = pool("orders");
    fail(pool, 10, new IllegalStateException());
    advance(1);
    Instant wentUp = monitor.activeAlarms().get(0).time();
    fail(pool, 1, new IllegalStateException());
    advance(1);

    assertThat(monitor.activeAlarms())
        .containsExactly(
            new AlarmNotice(
                wentUp,
                "shop-1",
                "orders",
                pool.id(),
                AlarmKind.FAILURES,
                AlarmNotice.State.RAISED,
                "11 tasks failed in the last minute. The kind \"Fixture.fail\" has all of the"
                    + " failures."));

    advance(60);
    assertThat(monitor.activeAlarms()).isEmpty();

    fail(pool, 10, new IllegalStateException());
    advance(1);
    assertThat(notices(pool, AlarmKind.FAILURES)).hasSize(2);
    assertThat(monitor.activeAlarms()).hasSize(1);

    monitor.close();
    assertThat(monitor.activeAlarms()).isEmpty();
  }

  @Test
  void stormOfAlarmsIsBoundedInTheLog() {
    start(Monitor.builder());
    send(1, 500);
    eventually().until(() -> log.size() >= 100);
    monitor.close();

    assertThat(log).hasSize(100).last().asString().contains("No more such lines");
  }

  @Test
  void closeLogsHowManyNoticesItGaveUp() {
    start(Monitor.builder().logAlarms(false).onAlarm(notice -> waitAtGate()));
    send(1, 3);
    monitor.close();

    assertThat(log).anyMatch(line -> line.contains("3 notices not delivered to listener-1"));
  }

  @Test
  void closeDeliversWhatIsOnItsWay() {
    start(Monitor.builder().logAlarms(false).onAlarm(heard::add));
    send(1, 200);
    monitor.close();

    assertThat(heard).hasSize(200);
  }
}
