package dev.millrace.monitor;

import static java.util.Objects.requireNonNull;

import dev.millrace.monitor.internal.delivery.WebhookFormat;
import dev.millrace.monitor.internal.delivery.WebhookSender;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An address to which a {@link Monitor} posts its notices, and their format. It is immutable.
 *
 * <pre>{@code
 * Monitor alertSlack(String webhookUrl) {
 *   return Monitor.builder().webhook(Webhook.slack(webhookUrl)).start();
 * }
 * }</pre>
 *
 * <p>The whole URL counts as a secret. Neither it nor any other secret appears in a log line, an
 * exception or {@link #toString}.
 */
public final class Webhook {
  private static final Pattern HEADER_VALUE = Pattern.compile("[!-~][ -~]*");
  private static final int MAX_PORT = 65_535;
  private static final int MAX_SHARERS = 10_000;

  private final WebhookFormat format;
  private final URI url;
  private final @Nullable String signingSecret;
  private final @Nullable String authorization;
  private final int sharers;

  private Webhook(
      WebhookFormat format,
      URI url,
      @Nullable String signingSecret,
      @Nullable String authorization,
      int sharers) {
    this.format = format;
    this.url = url;
    this.signingSecret = signingSecret;
    this.authorization = authorization;
    this.sharers = sharers;
  }

  /**
   * Posts each notice as a JSON object with the fields of {@link AlarmNotice}.
   *
   * @param url an absolute {@code http} or {@code https} URL with no user name and no fragment
   * @return the webhook
   * @throws IllegalArgumentException for any other URL
   */
  public static Webhook json(String url) {
    return of(WebhookFormat.JSON, url);
  }

  /**
   * Posts to a Slack incoming webhook.
   *
   * @param url the address that Slack gave you
   * @return the webhook
   * @throws IllegalArgumentException if {@link #json} would refuse the URL
   */
  public static Webhook slack(String url) {
    return of(WebhookFormat.SLACK, url);
  }

  /**
   * Posts to a DingTalk group robot.
   *
   * @param url the robot's address, with its access token
   * @return the webhook
   * @throws IllegalArgumentException if {@link #json} would refuse the URL
   */
  public static Webhook dingTalk(String url) {
    return of(WebhookFormat.DINGTALK, url);
  }

  /**
   * Posts to a WeCom group robot.
   *
   * @param url the robot's address, with its key
   * @return the webhook
   * @throws IllegalArgumentException if {@link #json} would refuse the URL
   */
  public static Webhook weCom(String url) {
    return of(WebhookFormat.WECOM, url);
  }

  /**
   * Posts to a Lark or Feishu custom bot.
   *
   * @param url the bot's address
   * @return the webhook
   * @throws IllegalArgumentException if {@link #json} would refuse the URL
   */
  public static Webhook lark(String url) {
    return of(WebhookFormat.LARK, url);
  }

  /**
   * Signs each message, for a DingTalk or Lark robot that requires it.
   *
   * @param secret the robot's signing secret; white space around it is ignored
   * @return a copy that signs
   * @throws IllegalArgumentException if the secret is blank, or this is neither DingTalk nor Lark
   */
  public Webhook signedWith(String secret) {
    if (format != WebhookFormat.DINGTALK && format != WebhookFormat.LARK) {
      throw refused(format, "takes no signing secret: only DingTalk and Lark sign messages");
    }
    if (requireNonNull(secret, "secret").isBlank()) {
      throw refused(format, "has a blank signing secret");
    }
    return new Webhook(format, url, secret.strip(), authorization, sharers);
  }

  /**
   * Adds an {@code Authorization} header to each request.
   *
   * @param value the header's whole value, such as {@code Bearer ...}
   * @return a copy that sends it
   * @throws IllegalArgumentException unless the value is one line of printable ASCII
   */
  public Webhook withAuthorization(String value) {
    if (!HEADER_VALUE.matcher(value.strip()).matches()) {
      throw refused(format, "has an authorization that is not one line of printable ASCII");
    }
    return new Webhook(format, url, signingSecret, value.strip(), sharers);
  }

  /**
   * Says how many instances post to the same chat robot. Notices that are not urgent then wait for
   * a random time, so that a fleet's stay within the robot's rate limit.
   *
   * @param instances from 1 to 10,000; with 1, notices do not wait. The default is 50 for DingTalk
   *     and WeCom, and otherwise 1.
   * @return a copy for that many
   * @throws IllegalArgumentException if it is out of range, or this is a JSON webhook
   */
  public Webhook sharedBy(int instances) {
    if (format == WebhookFormat.JSON) {
      throw refused(format, "takes no number of instances: only a chat has a known rate limit");
    }
    if (instances < 1 || instances > MAX_SHARERS) {
      throw refused(format, "must be shared by 1 to 10,000 instances, but was given " + instances);
    }
    return new Webhook(format, url, signingSecret, authorization, instances);
  }

  /** {@return the format, and no secret} */
  @Override
  public String toString() {
    return format + " webhook";
  }

  WebhookSender sender(Duration timeout) {
    return new WebhookSender(format, url, signingSecret, authorization, sharers, timeout);
  }

  private static Webhook of(WebhookFormat format, String text) {
    URI url;
    try {
      url = new URI(requireNonNull(text, "url").strip());
    } catch (URISyntaxException e) {
      // No cause: its message quotes the URL.
      throw refused(format, "has a malformed URL: " + e.getReason());
    }
    if (!"http".equalsIgnoreCase(url.getScheme()) && !"https".equalsIgnoreCase(url.getScheme())) {
      throw refused(format, "needs a URL that starts with https:// or http://");
    }
    if (url.getHost() == null || url.getPort() > MAX_PORT) {
      throw refused(format, "has a URL without a valid host and port");
    }
    if (url.getRawUserInfo() != null) {
      throw refused(format, "has a user name in its URL: give it to withAuthorization instead");
    }
    if (url.getRawFragment() != null) {
      throw refused(format, "has a # in its URL, after which nothing would be sent");
    }
    return new Webhook(format, URI.create(url.toASCIIString()), null, null, format.defaultSharers);
  }

  private static IllegalArgumentException refused(WebhookFormat format, String predicate) {
    return new IllegalArgumentException("The " + format + " webhook " + predicate);
  }
}
