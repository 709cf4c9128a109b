package dev.millrace.bench.measure;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs the load generator {@code wrk}, which ends by itself after the given time. */
public final class Wrk {
  public record Reading(double requestsPerSecond, double p99Millis) {
    @Override
    public String toString() {
      return "%.0f/s, p99 %.2f ms".formatted(requestsPerSecond, p99Millis);
    }
  }

  /** The usual output rounds its figures, and varies their units. */
  private static final String SCRIPT =
      """
      function done(run, latency)
        local e = run.errors
        print(string.format("requests=%d micros=%d p99=%d errors=%d", run.requests, run.duration,
          latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
      end
      """;

  private static final Pattern CLEAN_RUN =
      Pattern.compile("requests=([1-9]\\d*) micros=(\\d+) p99=(\\d+) errors=0\\b");

  private final Path script;

  public Wrk(Path folder) throws IOException {
    this.script = Files.writeString(folder.resolve("summary.lua"), SCRIPT);
  }

  public Reading run(String url, int connections, int seconds) throws IOException {
    var command =
        new ProcessBuilder(
            "wrk", "-t1", "-c" + connections, "-d" + seconds, "-s", script.toString(), url);
    Process process;
    try {
      process = command.redirectErrorStream(true).start();
    } catch (IOException e) {
      throw new IOException("cannot run wrk. Install it, on Debian with: apt-get install wrk", e);
    }
    return parse(new String(process.getInputStream().readAllBytes(), UTF_8));
  }

  public static Reading parse(String output) throws IOException {
    Matcher figures = CLEAN_RUN.matcher(output);
    if (!figures.find()) {
      throw new IOException("not every request of wrk's succeeded:\n" + output);
    }
    return new Reading(
        1e6 * Long.parseLong(figures.group(1)) / Long.parseLong(figures.group(2)),
        Long.parseLong(figures.group(3)) / 1e3);
  }
}
