package dev.millrace.examples;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.ShutdownReport;
import dev.millrace.task.AsyncExecutor;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The code of docs/recipes.md. {@link RecipesTest} checks what that page says of it. */
@SuppressWarnings("StreamResourceLeak") // The stream that map returns closes the lines.
final class Recipes {
  private Recipes() {}

  // doc:start
  static List<String> quotes(AsyncExecutor pool, List<Callable<String>> suppliers) {
    List<CompletableFuture<String>> calls = new ArrayList<>();
    for (Callable<String> supplier : suppliers) {
      calls.add(pool.supply(supplier, Duration.ofSeconds(2)).exceptionally(failure -> "no quote"));
    }
    return calls.stream().map(CompletableFuture::join).toList();
  }

  // doc:end

  // doc:start
  static void convert(Path in, Path out, UnaryOperator<String> convertLine) throws IOException {
    try (MillraceExecutor pool = MillraceExecutor.builder("convert").build();
        Writer writer = Files.newBufferedWriter(out);
        Stream<String> results = pool.map(Files.lines(in), convertLine)) {
      for (Iterator<String> lines = results.iterator(); lines.hasNext(); ) {
        writer.write(lines.next() + "\n");
      }
    }
  }

  // doc:end

  // doc:start
  record Event(long account, int amount) {}

  static void consume(Iterable<Event> events, Consumer<Event> handler) {
    try (MillraceExecutor pool =
        MillraceExecutor.builder("events")
            .queueCapacity(1_000)
            .whenFull(Overload.block())
            .build()) {
      KeyedExecutor<Long> accounts = pool.keyed("accounts");
      for (Event event : events) {
        accounts.execute(event.account(), () -> handler.accept(event));
      }
    }
  }

  // doc:end

  // doc:start
  static Lane partnerLane(MillraceExecutor pool) {
    return pool.lane("partner", lane -> lane.maxConcurrency(10).maxRate(50).queueCapacity(200));
  }

  // doc:end

  // doc:start
  static MillraceExecutor requestPool() {
    return MillraceExecutor.builder("requests")
        .threads(10) // One for each database connection.
        .maxQueueDelay(Duration.ofMillis(100))
        .build();
  }

  static CompletableFuture<String> handle(AsyncExecutor pool, Callable<String> request) {
    try {
      return pool.supply(request);
    } catch (RejectedExecutionException overloaded) {
      return CompletableFuture.completedFuture("503 Service Unavailable");
    }
  }

  // doc:end

  // doc:start
  static boolean stop(MillraceExecutor pool, Duration grace, Consumer<Runnable> saveForLater) {
    ShutdownReport report = pool.shutdownGracefully(grace);
    report.neverStarted().forEach(saveForLater);
    return report.terminated();
  }
  // doc:end
}
