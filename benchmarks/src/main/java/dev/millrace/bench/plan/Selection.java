package dev.millrace.bench.plan;

import dev.millrace.bench.report.Results;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.openjdk.jmh.profile.ProfilerException;
import org.openjdk.jmh.profile.ProfilerFactory;
import org.openjdk.jmh.runner.options.ProfilerConfig;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line's choice of what to run, and for how long. */
public final class Selection {
  private static final String ALL = "all";
  private static final int MAX_WORKERS = 1_000;

  @Parameters(
      paramLabel = "WORKLOAD",
      completionCandidates = Names.class,
      description = "Suites or workloads; default: all. Any of ${COMPLETION-CANDIDATES}.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--pools",
      split = ",",
      paramLabel = "NAME",
      completionCandidates = ContenderNames.class,
      description =
          "Any of ${COMPLETION-CANDIDATES}. Default: ours, and those that a target compares with.")
  private List<String> contenders = new ArrayList<>();

  @Option(names = "--workers", split = ",", paramLabel = "N", description = "Worker counts.")
  private List<Integer> workers = new ArrayList<>();

  @Option(
      names = "--long",
      description = "Every worker count, three times the forks and twice the time for each.")
  private boolean longRun;

  @Option(names = "--forks", paramLabel = "N", description = "Forks for each cell; default: 1.")
  private int forks = 1;

  @Option(
      names = "--time",
      paramLabel = "FACTOR",
      description = "Multiplies the length of an iteration; from 0.05 to 50.")
  private double timeFactor = 1;

  @Option(
      names = "--jvm-arg",
      paramLabel = "ARG",
      description = "An option for the forks, as in --jvm-arg=-Xlog:gc. Repeatable.")
  List<String> jvmArguments = new ArrayList<>();

  @Option(
      names = "--prof",
      paramLabel = "PROFILER",
      description = "A JMH profiler, such as gc or stack:lines=5. Repeatable. Implies --verbose.")
  private List<String> profilers = new ArrayList<>();

  @Option(names = "--verbose", description = "Shows JMH's output on standard error.")
  private boolean verbose;

  /** Throws {@code IllegalArgumentException}, with a message for the user, if a choice is bad. */
  public void check() {
    requireKnown("workload", names, Names.list());
    requireKnown("pool", contenders, ContenderNames.list());
    for (int count : workers) {
      require(count >= 1 && count <= MAX_WORKERS, "--workers must be 1 to 1000, not " + count);
    }
    require(forks >= 1, "--forks must be at least 1, not " + forks);
    require(timeFactor >= 0.05 && timeFactor <= 50, "--time must be 0.05 to 50, not " + timeFactor);
    require(
        Suite.ALL.stream().anyMatch(suite -> !workloads(suite).isEmpty()),
        "None of the pools " + contenders + " runs any of " + names + " on this Java");
    for (ProfilerConfig profiler : profilers()) {
      try {
        ProfilerFactory.getProfilerOrException(profiler);
      } catch (ProfilerException e) {
        throw new IllegalArgumentException(
            "JMH cannot use the profiler '" + profiler.getKlass() + "': " + e.getMessage(), e);
      }
    }
  }

  List<Workload> workloads(Suite suite) {
    boolean wholeSuite = names.isEmpty() || names.contains(suite.name());
    return suite.workloads().stream()
        .filter(workload -> wholeSuite || names.contains(workload.name))
        .filter(workload -> !contenders(suite, workload).isEmpty())
        .toList();
  }

  List<String> contenders(Suite suite, Workload workload) {
    if (contenders.contains(ALL)) {
      return suite.contenders();
    }
    List<String> wanted = new ArrayList<>(contenders);
    if (wanted.isEmpty()) {
      wanted.add(Results.OURS);
      workload.targets.forEach(target -> wanted.addAll(target.baseline().contenders()));
      wanted.addAll(workload.furtherContenders);
    }
    return suite.contenders().stream().filter(wanted::contains).toList();
  }

  List<Integer> workers(Suite suite, Workload workload) {
    return workers.isEmpty() ? usualWorkers(suite, workload) : workers.stream().distinct().toList();
  }

  /** Returns the worker counts of a run without {@code --workers}. */
  List<Integer> usualWorkers(Suite suite, Workload workload) {
    boolean shortened = !longRun && !workload.shortRunWorkers.isEmpty();
    return shortened ? workload.shortRunWorkers : suite.allWorkers(workload);
  }

  int forks() {
    return longRun ? 3 * forks : forks;
  }

  double timeFactor() {
    return longRun ? 2 * timeFactor : timeFactor;
  }

  List<ProfilerConfig> profilers() {
    return profilers.stream()
        .map(profiler -> profiler.split(":", 2))
        .map(parts -> new ProfilerConfig(parts[0], parts.length == 2 ? parts[1] : ""))
        .toList();
  }

  boolean isVerbose() {
    return verbose || !profilers.isEmpty();
  }

  private static void requireKnown(String kind, List<String> given, Collection<String> known) {
    for (String name : given) {
      require(
          known.contains(name),
          "Unknown %s '%s'. Choose from %s".formatted(kind, name, String.join(", ", known)));
    }
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message + ".");
    }
  }

  /** The names of the suites, each followed by those of its workloads. */
  static final class Names implements Iterable<String> {
    static List<String> list() {
      List<String> names = new ArrayList<>();
      for (Suite suite : Suite.ALL) {
        names.add(suite.name());
        suite.workloads().forEach(workload -> names.add(workload.name));
      }
      return names;
    }

    @Override
    public Iterator<String> iterator() {
      return list().iterator();
    }
  }

  /** What {@code --pools} accepts. */
  static final class ContenderNames implements Iterable<String> {
    static List<String> list() {
      var contenders = Suite.ALL.stream().flatMap(suite -> suite.contenders().stream());
      return Stream.concat(Stream.of(ALL), contenders).distinct().toList();
    }

    @Override
    public Iterator<String> iterator() {
      return list().iterator();
    }
  }
}
