package dev.millrace.monitor.internal.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.Text;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** What each service expects in a request, and how it reports an error. */
public enum WebhookFormat {
  JSON("JSON", Duration.ZERO),
  SLACK("Slack", Duration.ofSeconds(1)),
  DINGTALK("DingTalk", Duration.ofSeconds(3)),
  WECOM("WeCom", Duration.ofSeconds(3)),
  LARK("Lark", Duration.ofMillis(600));

  /** At three bytes a character, this stays under WeCom's 2,048 bytes, the lowest limit. */
  private static final int MAX_CHAT_LENGTH = 650;

  public record Request(URI url, ObjectNode body) {}

  private final String title;

  /** The time between two messages that keeps within the service's rate limit. */
  final Duration minInterval;

  WebhookFormat(String title, Duration minInterval) {
    this.title = title;
    this.minInterval = minInterval;
  }

  public Request request(URI url, @Nullable String secret, Notice notice, Instant now) {
    String text = Text.clip("[" + notice.instance() + "] " + notice, MAX_CHAT_LENGTH);
    return switch (this) {
      case JSON -> new Request(url, Json.MAPPER.valueToTree(notice));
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
  @Nullable String errorIn(byte[] reply) {
    return switch (this) {
      case JSON -> null;
      case SLACK -> new String(reply, UTF_8).strip().equals("ok") ? null : "it did not answer ok";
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
  private static String withoutTags(String text) {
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

  private static @Nullable String errorCode(byte[] reply, String field) {
    JsonNode code;
    try {
      code = Json.MAPPER.readTree(reply).path(field);
    } catch (IOException notJson) {
      return "its answer was not JSON";
    }
    if (!code.isInt()) {
      return "its answer had no " + field;
    }
    return code.intValue() == 0 ? null : "it answered " + field + " " + code.intValue();
  }
}
