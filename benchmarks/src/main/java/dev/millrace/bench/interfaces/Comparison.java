package dev.millrace.bench.interfaces;

import dev.millrace.bench.interfaces.Table.Line;
import dev.millrace.bench.interfaces.Table.Rate;
import dev.millrace.bench.measure.Build;
import dev.millrace.bench.measure.ChildJvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Measures one row. Its contenders' JVMs are alive together and take short turns, one at a time, so
 * that a change in the machine's speed reaches all of them.
 */
final class Comparison {
  private final Row row;
  private final Method method;
  private final Series millrace;
  private final List<Series> others;
  private final @Nullable Series before;

  /** The series that have not failed, in the order of their next turns. */
  private final List<Series> running = new ArrayList<>();

  Comparison(Row row, Method method, Build now, @Nullable Build before) {
    this.row = row;
    this.method = method;
    this.millrace = new Series(0, now);
    this.others =
        IntStream.range(1, row.contenders().size()).mapToObj(i -> new Series(i, now)).toList();
    this.before = before == null ? null : new Series(0, before);
  }

  /** Returns a line for each batch size. If a contender fails, the others go on. */
  List<Line> measure() throws InterruptedException {
    for (int fork = 0; fork < method.forks(); fork++) {
      try {
        runFork();
      } finally {
        running.forEach(Series::kill);
      }
    }
    return row.batchSizes().stream().map(this::line).toList();
  }

  private void runFork() throws InterruptedException {
    for (int round = -Method.WARM_UP_ROUNDS; round < method.rounds(); round++) {
      boolean counts = round >= 0;
      for (int size : row.batchSizes()) {
        inTurn(series -> series.takeTurn(size, counts));
      }
      Collections.rotate(running, 1);
    }
    inTurn(series -> series.jvm().awaitExit());
  }

  private void inTurn(Step step) throws InterruptedException {
    for (Series series : List.copyOf(running)) {
      try {
        step.run(series);
      } catch (IOException e) {
        System.err.printf(
            "bench: %s, %s on %s: %s%n",
            row.name(), series.title(), series.build.jar().getFileName(), e.getMessage());
        series.kill();
        series.rates.clear();
        running.remove(series);
      }
    }
  }

  /** A heap that neither grows nor takes page faults during a turn, and has room for the stacks. */
  private List<String> heap() {
    String size = VirtualRows.ALL.contains(row) ? "1g" : "256m";
    return List.of("-Xms" + size, "-Xmx" + size, "-XX:+AlwaysPreTouch");
  }

  private Line line(int size) {
    // A failed contender's NaN sorts first, so that the line fails with it.
    List<Rate> fastestFirst =
        others.stream()
            .map(series -> series.rate(size))
            .sorted(Comparator.comparingDouble(Rate::median).reversed())
            .toList();
    return new Line(
        row.name(),
        size,
        millrace.rate(size),
        fastestFirst,
        before == null ? null : before.rate(size));
  }

  private interface Step {
    void run(Series series) throws IOException, InterruptedException;
  }

  /** One contender on one build: its JVM in the present fork, and its rates from all forks. */
  private final class Series {
    final int contender;
    final Build build;
    final Map<Integer, List<Double>> rates = new HashMap<>();
    private @Nullable ChildJvm jvm;

    Series(int contender, Build build) {
      this.contender = contender;
      this.build = build;
      running.add(this);
    }

    void takeTurn(int size, boolean counts) throws IOException {
      jvm().send(String.valueOf(size));
      double rate = jvm().readNumber();
      if (counts) {
        rates.computeIfAbsent(size, unused -> new ArrayList<>()).add(rate);
      }
    }

    ChildJvm jvm() throws IOException {
      if (jvm == null) {
        List<String> options = new ArrayList<>(heap());
        options.addAll(method.jvmArguments);
        boolean hasPeers = LaneRows.ALL.contains(row);
        options.addAll(List.of("-cp", hasPeers ? build.classPathWithPeers() : build.classPath()));
        jvm =
            new ChildJvm(
                options,
                Fork.class,
                row.name(),
                String.valueOf(contender),
                String.valueOf(method.turnNanos(row)));
      }
      return jvm;
    }

    void kill() {
      if (jvm != null) {
        jvm.close();
        jvm = null;
      }
    }

    String title() {
      return row.contenders().get(contender).title();
    }

    Rate rate(int size) {
      return Rate.of(title(), rates.getOrDefault(size, List.of()));
    }
  }
}
