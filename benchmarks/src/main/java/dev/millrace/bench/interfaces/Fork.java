package dev.millrace.bench.interfaces;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bench.interfaces.Contender.Meter;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * The child JVM of one contender in one row. It reads a batch size from its standard input, runs
 * one turn, prints the rate, and is idle until the next line. Each batch size has a pool of its
 * own.
 */
final class Fork {
  private Fork() {}

  /** Takes the row's name, the contender's index in it, and the nanoseconds of a turn. */
  public static void main(String[] args) throws Exception {
    // The pools' threads would keep a failed JVM alive.
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          failure.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    serve(Rows.named(args[0]), Integer.parseInt(args[1]), Long.parseLong(args[2]));
  }

  private static void serve(Row row, int contender, long turnNanos) throws Exception {
    Map<String, Meter> meters = new HashMap<>();
    for (int size : row.batchSizes()) {
      meters.put(String.valueOf(size), row.contenders().get(contender).setup().open(size));
    }
    var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String size = requests.readLine(); size != null; size = requests.readLine()) {
      System.out.println(Objects.requireNonNull(meters.get(size)).measure(turnNanos));
    }
    meters.values().forEach(Meter::close);
  }
}
