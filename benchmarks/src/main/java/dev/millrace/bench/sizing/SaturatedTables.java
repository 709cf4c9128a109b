package dev.millrace.bench.sizing;

import static dev.millrace.bench.measure.Runs.median;
import static dev.millrace.bench.sizing.Contender.MAX;
import static dev.millrace.bench.sizing.Contender.RIVALS;
import static dev.millrace.bench.sizing.Contender.SELF_SIZING;
import static java.util.stream.Collectors.joining;

import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.measure.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/** Measures throughput and threads under saturating loads, against the best fixed size. */
final class SaturatedTables {
  private static final double PHASE_SHARE = 0.85;
  private static final int PHASE_SETTLE_SECONDS = 10;

  private record Best(int threads, double throughput) {}

  private final Method method;
  private final Map<Load, Best> bests = new HashMap<>();

  SaturatedTables(Method method) {
    this.method = method;
  }

  static String header(String... own) {
    return Runs.header(
        Stream.concat(Stream.of(own), RIVALS.stream().map(Contender::name)).toList());
  }

  static String steadyHeader() {
    return header(
        "Workload", "Best fixed", "Self-sizing", "Each run", "Mean", "Peak", "Settles", "Target");
  }

  String steadyRow(Load load) throws InterruptedException, ExecutionException {
    int threads = best(load).threads();
    Contender fixed = Contender.fixed(threads);
    Map<Contender, List<Trace>> traces =
        measure(List.of(load), List.of(SELF_SIZING, fixed), RIVALS, method.seconds);
    double best = median(of(traces, fixed), run -> run.scored().throughput());
    bests.put(load, new Best(threads, best));

    List<Trace> whole = of(traces, SELF_SIZING);
    List<Trace> ours = whole.stream().map(Trace::scored).toList();
    double share = median(ours, Trace::throughput) / best;
    double mean = median(whole, load::meanBusy);
    double peak = median(ours, Trace::peakBusy);
    double settles = median(whole, run -> run.settleSeconds(load.share() * best, load.mean()));
    boolean timed = load.settleSeconds() > 0;
    List<String> cells = new ArrayList<>();
    cells.add(load.title());
    cells.add("%d: %,.0f/s".formatted(threads, best));
    cells.add(percent(share));
    cells.add(ours.stream().map(run -> percent(run.throughput() / best)).collect(joining(", ")));
    cells.add(peak == 0 || Double.isNaN(mean) ? "" : "%.1f".formatted(mean));
    cells.add(peak == 0 ? "" : "%.0f".formatted(peak));
    cells.add(timed ? "%.1f s".formatted(settles) : "");
    cells.add(
        Double.isNaN(mean)
            ? "needs `--seconds 21` or more"
            : targets(load)
                + Runs.verdict(
                    share >= load.share()
                        && mean <= load.mean()
                        && peak <= load.peak()
                        && (!timed || settles <= load.settleSeconds())));
    for (Contender rival : RIVALS) {
      List<Trace> runs = of(traces, rival);
      cells.add(
          rivalCell(
              median(runs, run -> run.scored().throughput()) / best, median(runs, load::meanBusy)));
    }
    return Runs.row(cells);
  }

  /** Returns the table of the changing load, and draws its first run. */
  String changing(Path chart) throws InterruptedException, ExecutionException, IOException {
    List<Contender> rivals = method.quickRivals ? List.of() : RIVALS;
    Map<Contender, List<Trace>> traces =
        measure(Load.PHASES, List.of(SELF_SIZING), rivals, method.seconds * 2 / 3);
    StringBuilder table =
        new StringBuilder(
            header(
                "Phase", "Best fixed", "Whole phase", "Second half", "Mean", "Settles", "Target"));
    for (Load load : Load.PHASES) {
      double best = best(load).throughput();
      List<Trace> ours = phase(load, of(traces, SELF_SIZING));
      double share = median(ours, Trace::throughput) / best;
      double settles = median(ours, run -> run.settleSeconds(PHASE_SHARE * best, load.mean()));
      List<String> cells = new ArrayList<>();
      cells.add(load.title());
      cells.add("%d: %,.0f/s".formatted(best(load).threads(), best));
      cells.add(percent(share));
      cells.add(percent(median(ours, run -> run.part(0.5, 1).throughput()) / best));
      cells.add("%.1f".formatted(median(ours, run -> run.part(0.5, 1).meanBusy())));
      cells.add("%.1f s".formatted(settles));
      cells.add(
          "≥ %s, %d s: ".formatted(percent(PHASE_SHARE), PHASE_SETTLE_SECONDS)
              + Runs.verdict(share >= PHASE_SHARE && settles <= PHASE_SETTLE_SECONDS));
      for (Contender rival : RIVALS) {
        cells.add(rivals.isEmpty() ? "" : rivalCell(phase(load, of(traces, rival)), best));
      }
      table.append(Runs.row(cells));
    }
    Chart.draw(of(traces, SELF_SIZING).get(0), chart);
    return table.toString();
  }

  /** Runs the contenders in turn, and then again, so that a drift of the machine hits them all. */
  private Map<Contender, List<Trace>> measure(
      List<Load> phases, List<Contender> main, List<Contender> rivals, double seconds)
      throws InterruptedException, ExecutionException {
    boolean computes = phases.stream().anyMatch(Load::computes);
    boolean quick = computes && method.quickRivals;
    List<Contender> order = new ArrayList<>();
    List<Callable<Trace>> runs = new ArrayList<>();
    for (int repeat = 0; repeat < method.repeats; repeat++) {
      order.addAll(main);
      order.addAll(quick && repeat > 0 ? List.of() : rivals);
    }
    for (Contender contender : order) {
      boolean brief = quick && !contender.adapts() && rivals.contains(contender);
      runs.add(() -> contender.run(phases, brief ? method.sweepSeconds : seconds));
    }
    List<Trace> results = Runs.all(runs, computes);
    Map<Contender, List<Trace>> traces = new HashMap<>();
    for (int i = 0; i < order.size(); i++) {
      traces.computeIfAbsent(order.get(i), unused -> new ArrayList<>()).add(results.get(i));
    }
    return traces;
  }

  /** Returns the best fixed size with its throughput: from its full runs, or else from a sweep. */
  private Best best(Load load) throws InterruptedException, ExecutionException {
    Best best = bests.get(load);
    if (best != null) {
      return best;
    }
    // An outage would fill a short run, and does not change which size is best.
    List<Load> swept = List.of(load.equals(Load.OUTAGE) ? Load.DATABASE : load);
    List<Callable<Best>> runs = new ArrayList<>();
    for (int threads : load.sweep()) {
      Contender fixed = Contender.fixed(threads);
      runs.add(
          () -> new Best(threads, fixed.run(swept, method.sweepSeconds).scored().throughput()));
    }
    best = new Best(0, -1);
    for (Best size : Runs.all(runs, load.computes())) {
      best = size.throughput() > best.throughput() ? size : best;
    }
    bests.put(load, best);
    return best;
  }

  private static List<Trace> of(Map<Contender, List<Trace>> traces, Contender contender) {
    return Objects.requireNonNull(traces.get(contender));
  }

  private static List<Trace> phase(Load load, List<Trace> runs) {
    double index = Load.PHASES.indexOf(load);
    int count = Load.PHASES.size();
    return runs.stream().map(run -> run.part(index / count, (index + 1) / count)).toList();
  }

  private static String rivalCell(List<Trace> runs, double best) {
    return rivalCell(median(runs, Trace::throughput) / best, median(runs, Trace::meanBusy));
  }

  private static String rivalCell(double share, double mean) {
    return percent(share) + (mean > 0 ? " (%.0f)".formatted(mean) : "");
  }

  private static String targets(Load load) {
    return Stream.of(
            load.share() > 0 ? "≥ " + percent(load.share()) : "",
            load.mean() < MAX ? "mean ≤ " + load.mean() : "",
            load.equals(Load.OUTAGE) ? "from " + Load.RECOVERY_SECONDS + " s after it" : "",
            load.peak() < MAX ? "peak ≤ " + load.peak() : "",
            load.settleSeconds() > 0 ? load.settleSeconds() + " s" : "")
        .filter(target -> !target.isEmpty())
        .collect(joining(", ", "", ": "));
  }

  private static String percent(double share) {
    return "%.0f%%".formatted(100 * share);
  }
}
