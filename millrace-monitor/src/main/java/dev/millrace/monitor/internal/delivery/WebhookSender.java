package dev.millrace.monitor.internal.delivery;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.ThrottledLog;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Posts notices to one webhook. It uses {@link HttpURLConnection}, since Java 17's {@code
 * HttpClient} has a thread that cannot be stopped.
 */
public final class WebhookSender implements Receiver {
  private static final List<Duration> RETRY_DELAYS =
      List.of(Duration.ofSeconds(1), Duration.ofSeconds(5), Duration.ofSeconds(25));
  private static final int MAX_REPLY_BYTES = 8_192;
  private static final int TOO_MANY_REQUESTS = 429;

  /** The network time-out and the way to sleep, which tests replace. */
  public record Timing(Duration timeout, Sleeper sleeper) {
    public static final Timing REAL =
        new Timing(Duration.ofSeconds(5), time -> NANOSECONDS.sleep(time.toNanos()));
  }

  public interface Sleeper {
    void sleep(Duration time) throws InterruptedException;
  }

  /** Why an attempt failed, in words that hold no secret. */
  private record Failure(String reason, boolean retryable) {}

  private final String name;
  private final WebhookFormat format;
  private final URI url;
  private final @Nullable String signingSecret;
  private final @Nullable String authorization;
  private final Timing timing;
  private final ThrottledLog log = new ThrottledLog();

  // Written by the receiver's thread.
  private long nextSendNanos = System.nanoTime();
  private volatile @Nullable HttpURLConnection awaitingStatus;

  public WebhookSender(
      String name,
      WebhookFormat format,
      URI url,
      @Nullable String signingSecret,
      @Nullable String authorization,
      Timing timing) {
    this.name = name;
    this.format = format;
    this.url = url;
    this.signingSecret = signingSecret;
    this.authorization = authorization;
    this.timing = timing;
  }

  @Override
  public void receive(Notice notice) throws InterruptedException {
    long early = nextSendNanos - System.nanoTime();
    if (early > 0) {
      timing.sleeper().sleep(Duration.ofNanos(early));
    }
    Failure failure = attempt(notice);
    for (int i = 0; failure != null && failure.retryable() && i < RETRY_DELAYS.size(); i++) {
      timing.sleeper().sleep(RETRY_DELAYS.get(i));
      failure = attempt(notice);
    }
    nextSendNanos = System.nanoTime() + format.minInterval.toNanos();
    if (failure != null) {
      log.warn(
          "The alarm receiver %s (%s) did not take a notice: %s. The notice: %s"
              .formatted(name, format, failure.reason(), notice),
          null);
    }
  }

  @Override
  public void abort() {
    HttpURLConnection connection = awaitingStatus;
    if (connection != null) {
      connection.disconnect();
    }
  }

  private @Nullable Failure attempt(Notice notice) {
    WebhookFormat.Request request = format.request(url, signingSecret, notice, Instant.now());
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
      return new Failure(e.getClass().getName(), true);
    } finally {
      HttpLogMute.unmute();
    }
  }

  private @Nullable Failure post(HttpURLConnection connection, byte[] body) throws IOException {
    int timeoutMillis = Math.toIntExact(timing.timeout().toMillis());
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
    if (status / 100 != 2) {
      return new Failure(
          "it answered HTTP " + status, status == TOO_MANY_REQUESTS || status >= 500);
    }
    String error = format.errorIn(readReply(connection));
    return error == null ? null : new Failure(error, false);
  }

  /** Reads the body up to a size and a time limit: it may be endless, or arrive very slowly. */
  private byte[] readReply(HttpURLConnection connection) {
    long start = System.nanoTime();
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    try (InputStream in = connection.getInputStream()) {
      for (int next = in.read(); next >= 0; next = in.read()) {
        reply.write(next);
        if (reply.size() == MAX_REPLY_BYTES
            || System.nanoTime() - start > timing.timeout().toNanos()) {
          break;
        }
      }
    } catch (IOException cutShort) {
      // The status says that the notice arrived, so this is no reason to send it again.
    }
    return reply.toByteArray();
  }
}
