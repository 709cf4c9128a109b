package dev.millrace.monitor.internal.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.monitor.internal.delivery.Receiver.Cause;
import dev.millrace.monitor.internal.delivery.Receiver.Failure;
import dev.millrace.monitor.internal.delivery.Receiver.Item;
import dev.millrace.monitor.internal.support.Json;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** What each service expects in a request, and how it reports an error. */
public enum WebhookFormat {
  JSON("JSON", Duration.ZERO, 1, Set.of()),
  SLACK("Slack", Duration.ofSeconds(1), 1, Set.of()),
  DINGTALK("DingTalk", Duration.ofSeconds(3), 50, Set.of(130101, 410100, 660026)),
  WECOM("WeCom", Duration.ofSeconds(3), 50, Set.of(45009)),
  LARK("Lark", Duration.ofMillis(600), 1, Set.of(11232));

  /** DingTalk's and WeCom's code for "the system is busy". */
  private static final int BUSY = -1;

  /** A fleet's notices that are not urgent use one part in so many of the rate limit. */
  private static final int HEADROOM = 4;

  public record Request(URI url, ObjectNode body) {}

  /** How many instances are taken to share a webhook, unless the user says. */
  public final int defaultSharers;

  private final String title;

  /** The time between two messages that keeps within the service's rate limit. */
  private final Duration minInterval;

  @SuppressWarnings("ImmutableEnumChecker") // Set.of makes it.
  private final Set<Integer> tooFastCodes;

  WebhookFormat(String title, Duration minInterval, int defaultSharers, Set<Integer> tooFastCodes) {
    this.title = title;
    this.minInterval = minInterval;
    this.defaultSharers = defaultSharers;
    this.tooFastCodes = tooFastCodes;
  }

  Receiver.Pace pace(int sharers) {
    long spreadMillis = minInterval.toMillis() * HEADROOM * (sharers - 1L);
    return new Receiver.Pace(minInterval, Duration.ofMillis(spreadMillis));
  }

  /** For {@link #JSON}, the message is one notice. */
  public Request request(URI url, @Nullable String secret, List<Item> message, Instant now) {
    String text = ChatMessage.text(message);
    return switch (this) {
      case JSON -> new Request(url, Json.MAPPER.valueToTree(message.get(0).notice()));
      case SLACK -> new Request(url, slackBody(text));
      case DINGTALK ->
          new Request(secret == null ? url : signDingTalk(url, secret, now), robotBody(text));
      case WECOM -> new Request(url, robotBody(withoutTags(text)));
      case LARK -> new Request(url, larkBody(withoutTags(text), secret, now));
    };
  }

  /**
   * Returns the error in the body of a 2xx reply, or null if there is none. Nothing but a number is
   * quoted, since a reply can repeat the URL.
   */
  @Nullable Failure errorIn(byte[] reply) {
    return switch (this) {
      case JSON -> null;
      case SLACK ->
          new String(reply, UTF_8).strip().equals("ok")
              ? null
              : new Failure(Cause.REFUSED, "it did not answer ok");
      case DINGTALK, WECOM -> errorCode(reply, "errcode");
      case LARK -> errorCode(reply, "code");
    };
  }

  @Override
  public String toString() {
    return title;
  }

  private static ObjectNode slackBody(String text) {
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    return Json.object().put("text", escaped).put("mrkdwn", false).put("unfurl_links", false);
  }

  private static ObjectNode robotBody(String text) {
    ObjectNode body = Json.object().put("msgtype", "text");
    body.putObject("text").put("content", text);
    return body;
  }

  private static ObjectNode larkBody(String text, @Nullable String secret, Instant now) {
    ObjectNode body = Json.object().put("msg_type", "text");
    body.putObject("content").put("text", text);
    if (secret != null) {
      String timestamp = Long.toString(now.getEpochSecond());
      body.put("timestamp", timestamp).put("sign", hmac(timestamp + "\n" + secret, ""));
    }
    return body;
  }

  /** WeCom and Lark read mentions in angle brackets, and have no escape: use a full-width one. */
  static String withoutTags(String text) {
    return text.replace('<', '＜');
  }

  private static URI signDingTalk(URI url, String secret, Instant now) {
    long timestamp = now.toEpochMilli();
    String sign = URLEncoder.encode(hmac(secret, timestamp + "\n" + secret), UTF_8);
    String separator = url.getRawQuery() == null ? "?" : "&";
    return URI.create(url + separator + "timestamp=" + timestamp + "&sign=" + sign);
  }

  private static String hmac(String key, String message) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key.getBytes(UTF_8), mac.getAlgorithm()));
      return Base64.getEncoder().encodeToString(mac.doFinal(message.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This JVM cannot sign with HmacSHA256", e);
    }
  }

  private @Nullable Failure errorCode(byte[] reply, String field) {
    JsonNode code;
    try {
      code = Json.MAPPER.readTree(reply).path(field);
    } catch (IOException notJson) {
      return new Failure(Cause.REFUSED, "its answer was not JSON");
    }
    if (!code.isInt()) {
      return new Failure(Cause.REFUSED, "its answer had no " + field);
    }
    int number = code.intValue();
    Cause otherwise = number == BUSY ? Cause.ERROR : Cause.REFUSED;
    Cause cause = tooFastCodes.contains(number) ? Cause.TOO_FAST : otherwise;
    return number == 0 ? null : new Failure(cause, "it answered " + field + " " + number);
  }
}
