package dev.millrace.bench.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.util.stream.Collectors.joining;

import dev.millrace.bench.plan.Workload.Variant;
import dev.millrace.bench.report.Figure;
import dev.millrace.bench.report.RateChart;
import dev.millrace.bench.report.Report;
import dev.millrace.bench.report.Results;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.RunnerException;

/** One run: measures the chosen cells, and saves the samples, JMH's log, charts and the report. */
public final class Run implements AutoCloseable {
  private final Selection selection;
  private final Path folder;
  private final Path samples;
  private final PrintStream log;
  private final Forks forks;
  private final Report report = new Report();
  private final Map<Workload, Results> charts = new LinkedHashMap<>();
  private boolean failed;

  /** Prepares a run that writes to the given folder. */
  public Run(Selection selection, Path folder) throws IOException {
    this.selection = selection;
    this.folder = Files.createDirectories(folder);
    samples = folder.resolve("samples.tsv");
    Files.writeString(samples, "workload\tcell\tpool\tfigure\tvalue\n");
    log = new PrintStream(folder.resolve("jmh.log").toFile(), UTF_8);
    forks = new Forks(selection, folder, selection.isVerbose() ? System.err : log);
  }

  /** Measures everything, with progress on standard error, and returns the report. */
  public String measure() throws IOException {
    long start = System.nanoTime();
    for (Suite suite : Suite.ALL) {
      for (Workload workload : selection.workloads(suite)) {
        measure(suite, workload);
      }
    }
    report.note(forks.describeDisturbances());
    String markdown = report.toMarkdown(describe((System.nanoTime() - start) / 1_000_000_000));
    Files.writeString(folder.resolve("report.md"), markdown);
    return markdown;
  }

  /** Returns whether any fork ended without a result. A missed target is not a failure. */
  public boolean failed() {
    return failed;
  }

  /**
   * Draws the charts last, since that needs fonts, and a server without them must keep its report.
   */
  @Override
  public void close() throws IOException {
    log.close();
    for (var chart : charts.entrySet()) {
      Workload workload = chart.getKey();
      RateChart.draw(workload.title, chart.getValue(), folder.resolve(workload.name + ".png"));
    }
  }

  private void measure(Suite suite, Workload workload) throws IOException {
    Map<Figure, Results> results = new LinkedHashMap<>();
    if (!forks.canRun(workload)) {
      report.note(workload.title + ": skipped, because `taskset` is not available here.");
      report.add(workload.title, workload.targets, results, false);
      return;
    }
    workload.notes.forEach(note -> report.note(workload.title + ": " + note));
    List<Integer> workerCounts = selection.workers(suite, workload);
    for (Variant variant : workload.variants) {
      for (int workers : workerCounts) {
        // The contenders of a cell take turns, so that a drift of the machine meets them all.
        for (int fork = 0; fork < selection.forks(); fork++) {
          for (String contender : selection.contenders(suite, workload)) {
            measure(new Cell(suite, workload, variant, workers), contender, results);
          }
        }
      }
    }
    String leftOut =
        suite.allWorkers(workload).stream()
            .filter(count -> !workerCounts.contains(count))
            .map(String::valueOf)
            .collect(joining(" or "));
    if (!leftOut.isEmpty()) {
      report.note(workload.title + ": not run with a worker count of " + leftOut + ".");
    }
    boolean whole = workerCounts.containsAll(selection.usualWorkers(suite, workload));
    report.add(workload.title, workload.targets, results, whole);
    Results rates = results.get(Figure.TASK_RATE);
    if (rates != null) {
      charts.put(workload, rates);
    }
  }

  private void measure(Cell cell, String contender, Map<Figure, Results> results)
      throws IOException {
    Workload workload = cell.workload();
    String name = workload.name + ", " + cell.label() + ", " + contender;
    System.err.println(name);
    List<String> lines = new ArrayList<>();
    try {
      for (IterationResult iteration : forks.run(cell, contender)) {
        for (Figure figure : workload.figures()) {
          double sample = read(figure, iteration);
          results
              .computeIfAbsent(figure, unused -> new Results())
              .add(cell.label(), contender, sample);
          lines.add(
              String.join(
                  "\t",
                  workload.name,
                  cell.label(),
                  contender,
                  figure.name(),
                  String.valueOf(sample)));
        }
      }
    } catch (RunnerException e) {
      failed = true;
      String message = "**Failed:** " + name + ". " + e.getMessage() + " (see JMH's output).";
      System.err.println(message);
      report.note(message);
    }
    Files.write(samples, lines, APPEND);
  }

  private static double read(Figure figure, IterationResult iteration) {
    var result =
        figure.isScore()
            ? iteration.getPrimaryResult()
            : iteration.getSecondaryResults().get(figure.reading());
    return figure.toUnit(Objects.requireNonNull(result, figure.reading()).getScore());
  }

  private String describe(long seconds) {
    List<String> extras = new ArrayList<>(selection.jvmArguments);
    selection.profilers().forEach(profiler -> extras.add("profiler " + profiler.getKlass()));
    return ("Java %s on %s %s with %d CPUs. Forks per cell: %d; time factor: %s%s. The run took %d s."
            + " A target applies to every cell unless it says \"in the mean\".")
        .formatted(
            Runtime.version(),
            System.getProperty("os.name"),
            System.getProperty("os.arch"),
            Runtime.getRuntime().availableProcessors(),
            selection.forks(),
            selection.timeFactor(),
            extras.isEmpty() ? "" : "; with " + String.join(", ", extras),
            seconds);
  }
}
