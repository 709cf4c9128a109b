package dev.millrace.monitor;

import static dev.millrace.monitor.internal.alarm.Notice.State.CLEARED;
import static dev.millrace.monitor.internal.alarm.Notice.State.RAISED;
import static dev.millrace.settings.AlarmKind.QUEUE_FULL;
import static dev.millrace.settings.AlarmKind.SETTINGS_CHANGED;
import static dev.millrace.settings.AlarmKind.STALLED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import dev.millrace.MillraceExecutor;
import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.delivery.Backlog;
import dev.millrace.settings.AlarmKind;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A fleet posts to one DingTalk robot on loopback, which takes 20 messages a minute and then
 * refuses all for ten minutes. Both run on a clock that the test moves.
 */
class SharedRobotTest extends Fixture {
  private static final long MINUTE = Duration.ofMinutes(1).toNanos();

  private final List<Backlog> fleet = new ArrayList<>();
  private final List<String> chat = new CopyOnWriteArrayList<>();
  private final List<Long> requests = new CopyOnWriteArrayList<>();
  private final List<Long> blocks = new CopyOnWriteArrayList<>();
  private volatile long now;
  private FakeService service;
  private Webhook robot;

  @BeforeEach
  void startRobot() throws IOException {
    service = closeLater(new FakeService());
    service.otherwise = this::answer;
    robot = Webhook.dingTalk(service.url("/robot/send"));
  }

  /** Refused requests count against the limit too, which is the harsher reading of the rule. */
  private void answer(HttpExchange exchange) throws IOException {
    requests.add(now);
    if (!isBlocked() && requests.stream().filter(time -> now - time < MINUTE).count() > 20) {
      blocks.add(now);
    }
    if (!isBlocked()) {
      chat.add(service.posts.get(service.posts.size() - 1).body().at("/text/content").asText());
    }
    byte[] reply = "{\"errcode\": %s}".formatted(isBlocked() ? 130101 : 0).getBytes(UTF_8);
    exchange.sendResponseHeaders(200, reply.length);
    exchange.getResponseBody().write(reply);
  }

  private boolean isBlocked() {
    return blocks.stream().anyMatch(start -> now - start < 10 * MINUTE);
  }

  private void startFleet(int instances, Webhook webhook) {
    Random random = new Random(1);
    for (int i = 0; i < instances; i++) {
      fleet.add(new Backlog("robot", webhook.sender(Duration.ofSeconds(20)), () -> now, random));
    }
  }

  private void tell(int instance, String pool, AlarmKind kind, Notice.State state) {
    Notice notice = new Notice(Instant.EPOCH, "shop-" + instance, pool, 7, kind, state, "Text.");
    fleet.get(instance).add(notice);
  }

  private void tellAll(String pool, AlarmKind kind, Notice.State state) {
    for (int i = 0; i < fleet.size(); i++) {
      tell(i, pool, kind, state);
    }
  }

  /** Sends each message that falls due in so many minutes, at its time. */
  private void pass(int minutes) {
    long end = now + minutes * MINUTE;
    while (true) {
      Backlog next =
          fleet.stream()
              .filter(backlog -> backlog.untilDue() != null)
              .min(comparing(Backlog::untilDue))
              .orElse(null);
      long due = next == null ? Long.MAX_VALUE : now + next.untilDue().toNanos();
      if (due > end) {
        now = end;
        return;
      }
      now = due;
      next.deliverNext();
    }
  }

  private List<String> lines(String containing) {
    return chat.stream().flatMap(String::lines).filter(line -> line.contains(containing)).toList();
  }

  @ParameterizedTest
  @EnumSource(names = {"SETTINGS_CHANGED", "SETTINGS_REFUSED"})
  void changeOfAFleetsSettingsDelaysNoAlarmThatFollows(AlarmKind outcome) {
    startFleet(50, robot);
    List<String> pools = List.of("orders", "payments", "mail");
    pools.forEach(pool -> tellAll(pool, outcome, RAISED));
    pass(1);
    pools.forEach(pool -> tellAll(pool, outcome, CLEARED));

    for (int minute = 0; minute < 11; minute++) {
      tell(minute, "orders", STALLED, RAISED);
      pass(1);
      assertThat(lines("stalled")).hasSize(minute + 1).noneMatch(line -> line.endsWith("ago)"));
    }
    assertThat(blocks).isEmpty();
    assertThat(lines(outcome.key())).hasSize(300);
    assertThat(log).isEmpty();
  }

  @Test
  void alarmOfAWholeFleetOutlastsTheBlockAndCausesNoSecond() {
    startFleet(50, robot);
    tellAll("orders", STALLED, RAISED);
    pass(0);
    assertThat(lines("raised")).hasSize(20);

    pass(18);
    assertThat(lines("raised")).hasSize(50).last().asString().matches(".* \\(1\\d min ago\\)");

    tellAll("orders", STALLED, CLEARED);
    pass(10);
    assertThat(lines("cleared")).hasSize(50);
    assertThat(blocks).hasSize(1);
  }

  @Test
  void largerFleetIsSpreadFurther() {
    startFleet(250, robot.sharedBy(250));
    tellAll("orders", SETTINGS_CHANGED, RAISED);
    pass(50);

    assertThat(chat).hasSize(250);
    assertThat(blocks).isEmpty();
  }

  @Test
  void robotOfOneInstanceGetsEveryNoticeAtOnce() {
    startFleet(1, robot.sharedBy(1));
    tell(0, "orders", SETTINGS_CHANGED, RAISED);
    pass(0);

    assertThat(chat).hasSize(1);
  }

  @Test
  void newAlarmDoesNotWaitOutTheLongPauseOfAnOldOne() {
    startFleet(1, robot);
    blocks.add(now);
    tell(0, "orders", STALLED, RAISED);
    pass(10);
    assertThat(chat).isEmpty();

    tell(0, "mail", STALLED, RAISED);
    pass(0);
    assertThat(chat).singleElement().asString().contains("orders", "mail");
  }

  @Test
  void alarmsThatAreUpGoFirstAndEachAlarmKeepsItsOrder() {
    startFleet(1, robot);
    for (int i = 0; i < 60; i++) {
      tell(0, "<满>" + i, SETTINGS_CHANGED, RAISED);
    }
    tell(0, "past", STALLED, RAISED);
    tell(0, "past", STALLED, CLEARED);
    tell(0, "again", QUEUE_FULL, CLEARED);
    tell(0, "again", QUEUE_FULL, RAISED);
    pass(30);

    assertThat(chat.get(0).lines())
        .startsWith(
            "[shop-0] Pool \"again\" cleared the alarm queue-full: Text.",
            "[shop-0] Pool \"again\" raised the alarm queue-full: Text.");
    assertThat(lines("past")).hasSize(2).first().asString().contains("raised");
    assertThat(lines("")).hasSize(64);
    assertThat(chat).hasSize(3).allMatch(text -> text.getBytes(UTF_8).length <= 2_048);
  }

  @Test
  void runningMonitorWakesForAnAlarmAndSendsTheWaitingChangeWithIt() throws Exception {
    start(Monitor.builder().webhook(robot.sharedBy(10_000)));
    MillraceExecutor pool = pool("orders");
    pool.retune("console", Map.of("max-threads", "99"));
    advance(1);
    fail(pool, 10, new IllegalStateException());
    advance(1);

    eventually().until(() -> !lines("alarm failures").isEmpty());
    assertThat(lines("alarm settings-changed")).hasSize(1);
  }

  @Test
  void fleetThatStopsAfterAChangeSendsNoBurst() throws Exception {
    for (int i = 0; i < 25; i++) {
      start(Monitor.builder().logAlarms(false).webhook(robot));
      Notice change = new Notice(Instant.EPOCH, "shop", "orders", 7, SETTINGS_CHANGED, RAISED, "");
      monitor.receivers().send(change);
      monitor.close();
    }

    assertThat(blocks).isEmpty();
    assertThat(log).anyMatch(line -> line.contains("1 notice not delivered to webhook-1"));
  }
}
