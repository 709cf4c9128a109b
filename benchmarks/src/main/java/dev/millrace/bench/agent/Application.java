package dev.millrace.bench.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;

/**
 * The JVM that is measured. It prints 0 once it has started. Then each line of input is a {@link
 * Call}, the tokens of a task and the milliseconds to go on for; it answers with tasks a second.
 */
public final class Application {
  private Application() {}

  public static void main(String[] args)
      throws IOException, InterruptedException, ExecutionException {
    System.out.println(0);
    Map<Call, ExecutorService> pools = new EnumMap<>(Call.class);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ", -1);
      Call call = Call.valueOf(words[0]);
      ExecutorService pool = pools.computeIfAbsent(call, Call::newPool);
      long start = System.nanoTime();
      long tasks = 0;
      while (System.nanoTime() - start < Long.parseLong(words[2]) * 1_000_000) {
        call.burst(pool, Long.parseLong(words[1]));
        tasks += Call.BURST;
      }
      System.out.println((double) tasks * 1e9 / (double) (System.nanoTime() - start));
    }
    pools.values().forEach(ExecutorService::shutdown);
  }
}
