package dev.millrace.monitor.internal.delivery;

import dev.millrace.monitor.internal.support.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Posts notices to one webhook. It uses {@link HttpURLConnection}, since Java 17's {@code
 * HttpClient} has a thread that cannot be stopped.
 */
public final class WebhookSender implements Receiver {
  public static final Duration TIMEOUT = Duration.ofSeconds(5);

  /** A wrong header must not silence a webhook for longer than a block would. */
  private static final Duration MAX_RETRY_AFTER = Duration.ofMinutes(10);

  private static final int MAX_REPLY_BYTES = 8_192;
  private static final int TOO_MANY_REQUESTS = 429;

  private final WebhookFormat format;
  private final URI url;
  private final @Nullable String signingSecret;
  private final @Nullable String authorization;
  private final int sharers;
  private final Duration timeout;

  /** Written by the receiver's thread. */
  private volatile @Nullable HttpURLConnection awaitingStatus;

  public WebhookSender(
      WebhookFormat format,
      URI url,
      @Nullable String signingSecret,
      @Nullable String authorization,
      int sharers,
      Duration timeout) {
    this.format = format;
    this.url = url;
    this.signingSecret = signingSecret;
    this.authorization = authorization;
    this.sharers = sharers;
    this.timeout = timeout;
  }

  @Override
  public List<Item> select(List<Item> waiting) {
    return format == WebhookFormat.JSON
        ? Receiver.super.select(waiting)
        : ChatMessage.select(waiting);
  }

  @Override
  public Pace pace() {
    return format.pace(sharers);
  }

  /** Returns the format, and no secret. */
  @Override
  public String toString() {
    return format.toString();
  }

  @Override
  public void abort() {
    HttpURLConnection connection = awaitingStatus;
    if (connection != null) {
      connection.disconnect();
    }
  }

  @Override
  public @Nullable Failure receive(List<Item> message) {
    WebhookFormat.Request request = format.request(url, signingSecret, message, Instant.now());
    HttpLogMute.mute();
    try {
      HttpURLConnection connection = (HttpURLConnection) request.url().toURL().openConnection();
      try {
        return post(connection, Json.MAPPER.writeValueAsBytes(request.body()));
      } finally {
        awaitingStatus = null;
        connection.disconnect();
      }
    } catch (IOException | RuntimeException e) {
      // Only the type: a message can quote the URL.
      return new Failure(Cause.ERROR, e.getClass().getName());
    } finally {
      HttpLogMute.unmute();
    }
  }

  private @Nullable Failure post(HttpURLConnection connection, byte[] body) throws IOException {
    int timeoutMillis = Math.toIntExact(timeout.toMillis());
    connection.setConnectTimeout(timeoutMillis);
    connection.setReadTimeout(timeoutMillis);
    connection.setInstanceFollowRedirects(false);
    connection.setRequestMethod("POST");
    connection.setRequestProperty("Content-Type", Json.MEDIA_TYPE);
    connection.setRequestProperty("Accept", "*/*");
    connection.setRequestProperty("Connection", "close");
    if (authorization != null) {
      connection.setRequestProperty("Authorization", authorization);
    }
    connection.setDoOutput(true);
    connection.setFixedLengthStreamingMode(body.length);
    try (OutputStream out = connection.getOutputStream()) {
      out.write(body);
    }

    awaitingStatus = connection;
    int status = connection.getResponseCode();
    // From here abort() must not disconnect: it would block while the body is being read. That
    // read has a time limit of its own.
    awaitingStatus = null;
    if (status / 100 == 2) {
      return format.errorIn(readReply(connection));
    }
    String reason = "it answered HTTP " + status;
    if (status != TOO_MANY_REQUESTS && status < 500) {
      return new Failure(Cause.REFUSED, reason);
    }
    Cause cause = status == TOO_MANY_REQUESTS ? Cause.TOO_FAST : Cause.ERROR;
    return new Failure(cause, reason, retryAfter(connection));
  }

  /** The header holds seconds or a date. Without one that can be read, this is zero. */
  private static Duration retryAfter(HttpURLConnection connection) {
    String value = Objects.requireNonNullElse(connection.getHeaderField("Retry-After"), "").strip();
    double seconds =
        value.matches("\\d+")
            ? Double.parseDouble(value)
            : (connection.getHeaderFieldDate("Retry-After", 0) - System.currentTimeMillis()) / 1e3;
    return Duration.ofSeconds(
        Math.min(Math.max((long) Math.ceil(seconds), 0), MAX_RETRY_AFTER.toSeconds()));
  }

  /** Reads the body up to a size and a time limit: it may be endless, or arrive very slowly. */
  private byte[] readReply(HttpURLConnection connection) {
    long start = System.nanoTime();
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    try (InputStream in = connection.getInputStream()) {
      for (int next = in.read(); next >= 0; next = in.read()) {
        reply.write(next);
        if (reply.size() == MAX_REPLY_BYTES || System.nanoTime() - start > timeout.toNanos()) {
          break;
        }
      }
    } catch (IOException cutShort) {
      // The status says that the notice arrived, so this is no reason to send it again.
    }
    return reply.toByteArray();
  }
}
