package dev.millrace.bench.service;

import static dev.millrace.bench.service.Contender.MILLRACE;
import static java.util.stream.Collectors.joining;

import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.service.Load.Cpus;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;

/** Measures how long tasks wait, and on how many threads, with a row for each load and pool. */
final class WaitTable {
  static final String NOTES =
      """

      A wait runs from when a task was due until it started. A task is late if it was refused, or \
      had not started when the run was given up; ">" marks a figure that such tasks leave open. \
      Only starts are scored: a pool without a maximum starts every task, even if a service that \
      thrashes then answers none.
      """;

  private final Method method;

  WaitTable(Method method) {
    this.method = method;
  }

  static String header() {
    return Runs.header(
        List.of(
            "Load",
            "Pool",
            "Median wait",
            "p99",
            "Longest",
            "On time",
            "Peak threads",
            "Each run",
            "Target"));
  }

  void warmUp() throws InterruptedException, ExecutionException {
    run(Loads.WARM_UP, List.of(MILLRACE), true);
    run(Loads.WARM_UP, method.rivals(), false);
  }

  String rows(Load load) throws InterruptedException, ExecutionException {
    Target target = load.target();
    List<Score> ours = run(load, Collections.nCopies(method.repeats, MILLRACE), true);
    Score median = Score.medianOf(ours);
    List<String> cells =
        cells("`%s`: %s".formatted(load.key(), load.title()), MILLRACE, median, target);
    cells.add(
        ours.stream()
            .map(run -> target.judgesWaits() ? Runs.percent(run.percentOnTime()) : run.threads())
            .collect(joining(", ")));
    cells.add(target.describe() + ": " + Runs.verdict(target.isMetBy(median)));
    StringBuilder rows = new StringBuilder(Runs.row(cells));

    List<Score> theirs = run(load, method.rivals(), load.cpus() != Cpus.IDLE);
    for (int i = 0; i < theirs.size(); i++) {
      List<String> rival = cells("", method.rivals().get(i), theirs.get(i), target);
      rival.addAll(List.of("", ""));
      rows.append(Runs.row(rival));
    }
    return rows.toString();
  }

  private List<Score> run(Load load, List<Contender> contenders, boolean inTurn)
      throws InterruptedException, ExecutionException {
    if (contenders.isEmpty()) {
      return List.of();
    }
    System.gc(); // So that the garbage of an earlier load causes no pause in this one.
    List<Callable<Score>> runs = new ArrayList<>();
    for (Contender contender : contenders) {
      runs.add(() -> load.run(contender, method.seed));
    }
    return Runs.all(runs, inTurn);
  }

  private static List<String> cells(String title, Contender pool, Score score, Target target) {
    List<String> cells = new ArrayList<>(List.of(title, pool.name()));
    cells.addAll(score.cells(target));
    return cells;
  }
}
