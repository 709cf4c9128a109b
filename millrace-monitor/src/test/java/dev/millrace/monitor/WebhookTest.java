package dev.millrace.monitor;

import static dev.millrace.monitor.ReceiverTest.notice;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.MillraceExecutor;
import dev.millrace.monitor.internal.delivery.Backlog;
import dev.millrace.monitor.internal.delivery.Receiver.Item;
import dev.millrace.monitor.internal.delivery.WebhookFormat;
import dev.millrace.monitor.internal.support.Json;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.logging.Filter;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WebhookTest extends Fixture {
  private static final String TARGET = "/hook/s3cret?key=s3cret";
  private static final String LINE = "[shop-1] Pool \\\"orders\\\" raised the alarm queue-full: ";

  private final List<Duration> sleeps = new ArrayList<>();
  private FakeService service;
  private String url;
  private long now;

  @BeforeEach
  void startService() throws IOException {
    service = closeLater(new FakeService());
    url = service.url(TARGET);
  }

  private Backlog backlog(Webhook webhook, Duration timeout) {
    return new Backlog("webhook-1", webhook.sender(timeout), () -> now, new Random(1));
  }

  /** Delivers the notice, and moves the clock on for each wait. */
  private void deliver(Backlog backlog, String message) {
    backlog.add(notice(message));
    for (Duration wait = backlog.untilDue(); wait != null; wait = backlog.untilDue()) {
      if (!wait.isZero()) {
        sleeps.add(wait);
        now += wait.toNanos();
      }
      backlog.deliverNext();
    }
  }

  private void send(Webhook webhook, String message) {
    deliver(backlog(webhook, Duration.ofSeconds(20)), message);
  }

  private static List<Item> message(String text) {
    return List.of(new Item(notice(text), Duration.ZERO));
  }

  private Webhook webhook(WebhookFormat format) {
    return switch (format) {
      case JSON -> Webhook.json(url).withAuthorization("Bearer s3cret");
      case SLACK -> Webhook.slack(url);
      case DINGTALK -> Webhook.dingTalk(url).signedWith("s3cret");
      case WECOM -> Webhook.weCom(url);
      case LARK -> Webhook.lark(url).signedWith("s3cret");
    };
  }

  private void answerWithRetryAfter(int status, String value) {
    service.then(
        exchange -> {
          exchange.getResponseHeaders().set("Retry-After", value);
          exchange.sendResponseHeaders(status, -1);
        });
    service.then(200, "ok");
  }

  private void assertPosted(String json) throws IOException {
    assertThat(service.posts).hasSize(1);
    assertThat(service.posts.get(0).body()).isEqualTo(Json.MAPPER.readTree(json));
    assertThat(service.posts.get(0).target()).isEqualTo(TARGET);
    assertThat(service.posts.get(0).headers().getFirst("Content-Type"))
        .isEqualTo("application/json; charset=utf-8");
    assertThat(log).isEmpty();
  }

  private void assertLoggedWithoutSecret(String reason) {
    assertThat(log)
        .singleElement()
        .asString()
        .contains(reason)
        .doesNotContain("s3cret", "localhost");
  }

  @Nested
  class Formats {
    private static final Instant NOW = Instant.ofEpochMilli(1_700_000_000_123L);

    @Test
    void plainJsonHasEveryFieldAndItsAuthorization() throws Exception {
      send(Webhook.json(url).withAuthorization("Bearer s3cret"), "队列 \"full\"");

      assertPosted(
          """
          {"time": "2026-03-04T05:06:07Z", "instance": "shop-1", "pool": "orders", "poolId": 7,
           "kind": "queue-full", "state": "raised", "message": "队列 \\"full\\""}
          """);
      assertThat(service.posts.get(0).headers().get("Authorization"))
          .containsExactly("Bearer s3cret");
    }

    @Test
    void slackGetsTextThatMentionsNobody() throws Exception {
      service.then(200, "ok");
      send(Webhook.slack(url), "<!channel> &");

      assertPosted(
          "{\"text\": \"%s&lt;!channel&gt; &amp;\", \"mrkdwn\": false, \"unfurl_links\": false}"
              .formatted(LINE));
    }

    @Test
    void dingTalkGetsText() throws Exception {
      service.then(200, "{\"errcode\": 0, \"errmsg\": \"ok\"}");
      send(Webhook.dingTalk(url), "Full.");

      assertPosted("{\"msgtype\": \"text\", \"text\": {\"content\": \"" + LINE + "Full.\"}}");
    }

    @Test
    void weComGetsTextThatMentionsNobody() throws Exception {
      service.then(200, "{\"errcode\": 0, \"errmsg\": \"ok\"}");
      send(Webhook.weCom(url), "<@all>");

      assertPosted("{\"msgtype\": \"text\", \"text\": {\"content\": \"" + LINE + "＜@all>\"}}");
    }

    @Test
    void larkGetsTextThatMentionsNobody() throws Exception {
      service.then(200, "{\"code\": 0, \"msg\": \"success\"}");
      send(Webhook.lark(url), "<at>");

      assertPosted("{\"msg_type\": \"text\", \"content\": {\"text\": \"" + LINE + "＜at>\"}}");
    }

    @Test
    void longTextFitsTheSmallestLimit() {
      JsonNode body =
          WebhookFormat.WECOM.request(URI.create(url), null, message("满".repeat(900)), NOW).body();

      assertThat(body.at("/text/content").asText().getBytes(UTF_8)).hasSizeBetween(1_500, 2_048);
    }

    // The two expected signatures were computed with openssl dgst -sha256 -hmac.

    @Test
    void dingTalkIsSignedInTheQuery() {
      URI signed =
          WebhookFormat.DINGTALK.request(URI.create(url), "SECexample", message(""), NOW).url();

      assertThat(signed)
          .hasToString(
              url
                  + "&timestamp=1700000000123&sign=YqxYQSbw7X%2BeypxVB%2Bwl1MVPUQpMNsNSQcVcGAXq5ek%3D");
    }

    @Test
    void larkIsSignedInTheBody() {
      JsonNode body =
          WebhookFormat.LARK.request(URI.create(url), "SECexample", message(""), NOW).body();

      assertThat(body.path("timestamp").textValue()).isEqualTo("1700000000");
      assertThat(body.path("sign").textValue())
          .isEqualTo("giaCP81WKcKmxS0uSLlrqVVwRIDJGES6GpFgEr4g4C4=");
    }

    @Test
    void signatureIsSentAndTheSigningSecretIsNot() throws Exception {
      send(Webhook.dingTalk(url).signedWith("SECexample"), "");
      send(Webhook.lark(url).signedWith("SECexample"), "");

      assertThat(service.posts.get(0).target()).contains("&sign=");
      assertThat(service.posts.get(1).body().has("sign")).isTrue();
      assertThat(service.posts.toString()).doesNotContain("SECexample");
    }
  }

  @Nested
  class Trouble {
    @ParameterizedTest
    @CsvSource(
        delimiter = '|',
        textBlock =
            """
            DINGTALK | 200 | {"errcode": 310000, "errmsg": "s3cret"} | errcode 310000
            WECOM    | 200 | {"errcode": 93000, "errmsg": "s3cret"}  | errcode 93000
            LARK     | 200 | {"code": 19021, "msg": "s3cret"}        | code 19021
            LARK     | 200 | {"code": "s3cret"}                      | had no code
            WECOM    | 200 | <html>s3cret                            | not JSON
            SLACK    | 200 | <html>s3cret                            | did not answer ok
            SLACK    | 404 | no such hook: s3cret                    | HTTP 404
            JSON     | 401 | s3cret                                  | HTTP 401
            JSON     | 302 | s3cret                                  | HTTP 302
            """)
    void refusalIsLoggedAndNotRepeated(WebhookFormat format, int status, String body, String reason)
        throws Exception {
      service.then(status, body);
      send(webhook(format), "Full.");

      assertThat(service.posts).hasSize(1);
      assertLoggedWithoutSecret(reason);
    }

    @Test
    void passingTroubleIsRetriedAfterAPause() throws Exception {
      service.then(503, "").then(502, "");
      send(Webhook.json(url), "Full.");

      assertThat(service.posts).hasSize(3);
      assertThat(sleeps).containsExactly(Duration.ofSeconds(1), Duration.ofSeconds(5));
      assertThat(log).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
        delimiter = '|',
        textBlock =
            """
            DINGTALK | 200 | {"errcode": 130101, "errmsg": "s3cret"} | errcode 130101 | {"errcode": 0}
            DINGTALK | 200 | {"errcode": 410100}                     | errcode 410100 | {"errcode": 0}
            DINGTALK | 200 | {"errcode": 660026}                     | errcode 660026 | {"errcode": 0}
            WECOM    | 200 | {"errcode": 45009}                      | errcode 45009  | {"errcode": 0}
            LARK     | 200 | {"code": 11232}                         | code 11232     | {"code": 0}
            SLACK    | 429 | rate_limited                            | HTTP 429       | ok
            JSON     | 429 | s3cret                                  | HTTP 429       | {}
            """)
    void tooFastIsRetriedUntilTheNoticeIsTaken(
        WebhookFormat format, int status, String body, String reason, String success) {
      for (int i = 0; i < 20; i++) {
        service.then(status, body);
      }
      service.then(200, success);
      send(webhook(format), "Full.");

      assertThat(service.posts).hasSize(21);
      assertThat(service.posts.get(20).body().toString()).contains("Full.");
      assertThat(sleeps.get(0)).isLessThan(Duration.ofSeconds(5));
      assertThat(sleeps).allMatch(sleep -> sleep.toSeconds() >= 1 && sleep.toMinutes() < 8);
      assertLoggedWithoutSecret("over its rate limit: it answered " + reason);
    }

    @Test
    void robotThatIsBusyIsTriedAgain() {
      service.then(200, "{\"errcode\": -1}").then(200, "{\"errcode\": 0}");
      send(Webhook.dingTalk(url), "Full.");

      assertThat(service.posts).hasSize(2);
      assertThat(log).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
      "429, 30, 30",
      "503, 30, 30",
      "429, 86400, 600",
      "429, 99999999999999999999999, 600",
      "429, -5, 1",
      "429, soon, 1",
      "429, 'Sun, 06 Nov 1994 08:49:37 GMT', 1"
    })
    void retryAfterIsHonouredUpToALimit(int status, String header, long seconds) {
      answerWithRetryAfter(status, header);
      send(Webhook.slack(url), "Full.");

      assertThat(sleeps).hasSize(1);
      assertThat(sleeps.get(0).toSeconds()).isBetween(seconds, seconds + 1);
      assertThat(log).isEmpty();
    }

    @Test
    void retryAfterMayBeADateAndHoldsBackANewAlarmToo() {
      ZonedDateTime later = ZonedDateTime.now(ZoneOffset.UTC).plusMinutes(5);
      answerWithRetryAfter(429, DateTimeFormatter.RFC_1123_DATE_TIME.format(later));
      Backlog backlog = backlog(Webhook.slack(url), Duration.ofSeconds(20));
      backlog.add(notice("One."));
      backlog.deliverNext();
      deliver(backlog, "Two.");

      assertThat(sleeps).hasSize(1);
      assertThat(sleeps.get(0)).isBetween(Duration.ofMinutes(4), Duration.ofMinutes(5));
      assertThat(service.posts.get(1).body().path("text").asText()).contains("One.", "Two.");
    }

    @Test
    void serviceThatHangsUpIsGivenUpOn() throws Exception {
      for (int i = 0; i < 4; i++) {
        service.then(exchange -> {});
      }
      send(Webhook.json(url), "Full.");

      assertThat(service.posts).hasSize(4);
      assertLoggedWithoutSecret("SocketException");
    }

    @Test
    void serviceThatNeverAnswersIsGivenUpOn() throws Exception {
      service.then(exchange -> waitAtGate());
      deliver(backlog(Webhook.json(url), Duration.ofMillis(30)), "Full.");

      assertLoggedWithoutSecret("SocketTimeoutException");
    }

    @Test
    void endlessReplyIsNotReadToItsEnd() throws Exception {
      service.then(
          exchange -> {
            exchange.sendResponseHeaders(200, 0);
            while (gate.getCount() > 0) {
              exchange.getResponseBody().write(new byte[4_096]);
            }
          });
      send(Webhook.weCom(url), "Full.");

      assertThat(log).singleElement().asString().contains("its answer");
    }

    @Test
    void noticeThatWasAcceptedIsNotRepeatedBecauseTheReplyBrokeOff() throws Exception {
      service.then(
          exchange -> {
            exchange.sendResponseHeaders(200, 100);
            exchange.getResponseBody().flush();
          });
      send(Webhook.json(url), "Full.");

      assertThat(service.posts).hasSize(1);
      assertThat(log).isEmpty();
    }

    @Test
    void burstIsSpreadOutForAServiceWithARateLimit() throws Exception {
      Backlog backlog = backlog(Webhook.dingTalk(url), Duration.ofSeconds(20));
      service.then(200, "{\"errcode\": 0}").then(200, "{\"errcode\": 0}");
      deliver(backlog, "One.");
      deliver(backlog, "Two.");

      assertThat(sleeps).containsExactly(Duration.ofSeconds(3));
    }

    @Test
    void hungServiceHoldsUpNoPoolNoOtherWebhookAndNotTheClose() throws Exception {
      service.then(exchange -> waitAtGate());
      FakeService healthy = closeLater(new FakeService());
      start(Monitor.builder().webhook(Webhook.json(url)).webhook(Webhook.json(healthy.url("/"))));
      MillraceExecutor pool = pool("orders");

      fail(pool, 10, new IllegalStateException());
      advance(1);
      advance(60);
      eventually().until(() -> healthy.posts.size() == 2 && service.posts.size() == 1);
      assertThat(pool.submit(() -> "served").get()).isEqualTo("served");
      monitor.close();

      assertThat(healthy.posts)
          .extracting(post -> post.body().path("state").asText())
          .containsExactly("raised", "cleared");
      eventually()
          .until(() -> ourThreads().stream().noneMatch(t -> t.getName().contains("alarms")));
    }
  }

  @Nested
  class Settings {
    @ParameterizedTest
    @CsvSource({
      "https://localhost/a s3cret, malformed URL",
      "localhost/s3cret, starts with https://",
      "file:///s3cret, starts with https://",
      "https:///s3cret, valid host",
      "https://localhost:99999/s3cret, valid host and port",
      "https://user:s3cret@localhost/, withAuthorization",
      "https://localhost/a#s3cret, has a #"
    })
    void badUrlIsRefusedWithoutBeingQuoted(String bad, String reason) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Webhook.slack(bad))
          .withMessageContaining(reason)
          .withMessageNotContaining("s3cret")
          .withNoCause();
    }

    @Test
    void badSecretIsRefusedWithoutBeingQuoted() {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Webhook.slack(url).signedWith("s3cret"))
          .withMessage(
              "The Slack webhook takes no signing secret: only DingTalk and Lark sign messages");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Webhook.lark(url).signedWith(" "))
          .withMessageContaining("blank");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Webhook.json(url).withAuthorization("s3cret\r\nHost: other"))
          .withMessageNotContaining("s3cret");
    }

    @Test
    void badNumberOfInstancesIsRefused() {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Webhook.dingTalk(url).sharedBy(0))
          .withMessageContaining("1 to 10,000 instances, but was given 0");
      assertThatIllegalArgumentException().isThrownBy(() -> Webhook.dingTalk(url).sharedBy(10_001));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Webhook.json(url).sharedBy(5))
          .withMessageContaining("only a chat");
    }

    @Test
    void debugLogOfTheJdkGetsNoSecretAndIsLeftAsItWas() throws Exception {
      Logger jdk = Logger.getLogger("sun.net.www.protocol.http.HttpURLConnection");
      Filter capture = line -> !log.add(line.getMessage());
      jdk.setLevel(Level.ALL);
      jdk.setFilter(capture);
      try {
        send(Webhook.json(url).withAuthorization("Bearer s3cret"), "Full.");
        assertThat(jdk.getFilter()).isSameAs(capture);
        URI.create(service.url("/ordinary")).toURL().openStream().close();
      } finally {
        jdk.setLevel(null);
        jdk.setFilter(null);
      }

      assertThat(service.posts).hasSize(2);
      assertThat(log.toString()).contains("/ordinary").doesNotContain("s3cret");
    }

    @Test
    void toStringHoldsNoSecret() {
      assertThat(Webhook.lark(url).signedWith("s3cret").withAuthorization("s3cret"))
          .hasToString("Lark webhook");
    }
  }
}
