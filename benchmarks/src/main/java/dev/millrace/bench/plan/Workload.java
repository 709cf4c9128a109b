package dev.millrace.bench.plan;

import dev.millrace.bench.report.Baseline;
import dev.millrace.bench.report.Figure;
import dev.millrace.bench.report.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A benchmark, how to run it, and its targets. It has one cell for each variant and worker count.
 * The suites fill it in, and nothing changes it afterwards.
 */
final class Workload {
  /** One form of a workload: its JMH threads and parameters. */
  record Variant(String label, int threads, Map<String, String> parameters) {}

  final String name;
  final String title;
  final String benchmark;
  final List<Target> targets = new ArrayList<>();
  final List<String> jvmArguments = new ArrayList<>();
  final List<String> notes = new ArrayList<>();
  List<Variant> variants = List.of(new Variant("", 1, Map.of()));

  /** The worker counts of a long run, and of a default run; empty means those of the suite. */
  List<Integer> workers = List.of();

  List<Integer> shortRunWorkers = List.of();
  List<Figure> furtherFigures = List.of();
  List<String> furtherContenders = List.of();
  int warmUps = 5;
  int iterations = 5;
  int iterationMillis = 200;
  boolean oneCpu;

  Workload(String name, String title, Class<?> type, String method) {
    this.name = name;
    this.title = title;
    benchmark = type.getName() + "." + method;
  }

  Workload target(Target target) {
    targets.add(target);
    return this;
  }

  /** Shows figures that no target is about. */
  Workload alsoShow(Figure... figures) {
    furtherFigures = List.of(figures);
    return this;
  }

  /** Runs contenders that no target compares with. */
  Workload alsoRun(Baseline peers) {
    furtherContenders = peers.contenders();
    return this;
  }

  Workload variants(Variant... variants) {
    this.variants = List.of(variants);
    return this;
  }

  /** Replaces the suite's worker counts, where the figure hardly depends on them. */
  Workload workers(Integer... counts) {
    workers = List.of(counts);
    return this;
  }

  /** Saves time in a default run. The report says so. */
  Workload shortRunWorkers(Integer... counts) {
    shortRunWorkers = List.of(counts);
    return this;
  }

  Workload timing(int warmUps, int iterations, int iterationMillis) {
    this.warmUps = warmUps;
    this.iterations = iterations;
    this.iterationMillis = iterationMillis;
    return this;
  }

  Workload jvmArguments(List<String> arguments) {
    jvmArguments.addAll(arguments);
    return this;
  }

  /** Adds what a reader of the report needs to know about the figures. */
  Workload note(String note) {
    notes.add(note);
    return this;
  }

  Workload onOneCpu() {
    oneCpu = true;
    return this;
  }

  List<Figure> figures() {
    return Stream.concat(furtherFigures.stream(), targets.stream().map(Target::figure))
        .distinct()
        .toList();
  }
}
