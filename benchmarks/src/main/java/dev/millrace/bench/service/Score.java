package dev.millrace.bench.service;

import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.service.Load.Interval;
import java.util.List;

/** How a pool did on a load. */
record Score(Wait median, Wait p99, Wait longest, double percentOnTime, double peakThreads) {

  /** Scores one run. A task that never started is late, whenever the run was given up. */
  static Score of(
      List<Outcome> outcomes,
      Interval scored,
      double giveUpSeconds,
      int onTimeMillis,
      int peakThreads) {
    List<Wait> waits =
        outcomes.stream()
            .filter(task -> scored.contains(task.due()))
            .map(
                task ->
                    new Wait(
                        (task.started().orElse(giveUpSeconds) - task.due()) * 1e3,
                        task.started().isPresent()))
            .toList();
    long onTime =
        waits.stream().filter(wait -> wait.exact() && wait.millis() <= onTimeMillis).count();
    return new Score(
        Wait.percentile(waits, 50),
        Wait.percentile(waits, 99),
        Wait.percentile(waits, 100),
        100.0 * onTime / waits.size(),
        peakThreads);
  }

  /** Returns the median, p99 and longest wait, the share on time, and the threads, for a table. */
  List<String> cells(Target target) {
    return List.of(
        median.describe(),
        p99.describe(),
        longest.describe(),
        target.judgesWaits() ? Runs.percent(percentOnTime) : "",
        threads());
  }

  String threads() {
    return "%,.0f".formatted(peakThreads);
  }

  /** Returns the median of each figure. */
  static Score medianOf(List<Score> runs) {
    return new Score(
        Wait.median(runs.stream().map(Score::median).toList()),
        Wait.median(runs.stream().map(Score::p99).toList()),
        Wait.median(runs.stream().map(Score::longest).toList()),
        Runs.median(runs, Score::percentOnTime),
        Runs.median(runs, Score::peakThreads));
  }
}
