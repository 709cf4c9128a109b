package dev.millrace.bench.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bench.measure.CpuWork;
import dev.millrace.bench.measure.StolenTime;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.openjdk.jmh.util.UnCloseablePrintStream;

/** Has JMH measure one contender in one cell, in a JVM of its own. */
final class Forks {
  private static final long TIMEOUT_SECONDS = 60;

  /** The share of the CPU that the host may take from a fork. A tenth can halve a ratio. */
  private static final double CALM = 0.02;

  private static final int ATTEMPTS = 3;

  private final Selection selection;
  private final PrintStream log;
  private final Optional<Path> oneCpuLauncher;
  private final long tokensPerMicro = CpuWork.calibrateTokensPerMicro();

  private int forks;
  private int repeated;
  private int disturbed;

  Forks(Selection selection, Path folder, PrintStream log) throws IOException {
    this.selection = selection;
    this.log = log;
    oneCpuLauncher = OneCpu.writeLauncher(folder);
  }

  boolean canRun(Workload workload) {
    return !workload.oneCpu || oneCpuLauncher.isPresent();
  }

  /** Runs a fork, and again if the host disturbed it. Its score has no say in which one counts. */
  Collection<IterationResult> run(Cell cell, String contender) throws RunnerException, IOException {
    Collection<IterationResult> calmest = List.of();
    double leastStolen = Double.MAX_VALUE;
    for (int attempt = 0; attempt < ATTEMPTS && leastStolen > CALM; attempt++) {
      repeated += attempt == 1 ? 1 : 0;
      StolenTime before = StolenTime.read();
      Collection<IterationResult> results = runOnce(cell, contender);
      double stolen = StolenTime.read().shareSince(before);
      if (stolen < leastStolen) {
        leastStolen = stolen;
        calmest = results;
      }
    }
    forks++;
    disturbed += leastStolen > CALM ? 1 : 0;
    return calmest;
  }

  /** Says in how many forks the host took CPU time from this machine. */
  String describeDisturbances() {
    return "Of %d forks, %d were repeated because the host took over %.0f%% of the CPU, and %d stayed above that in %d attempts."
        .formatted(forks, repeated, 100 * CALM, disturbed, ATTEMPTS);
  }

  private Collection<IterationResult> runOnce(Cell cell, String contender)
      throws RunnerException, IOException {
    Workload workload = cell.workload();
    List<String> jvmArguments = new ArrayList<>(cell.suite().jvmArguments());
    if (Runtime.version().feature() >= 24) {
      // Without this, Netty falls back to slower queues.
      jvmArguments.add("--sun-misc-unsafe-memory-access=allow");
    }
    jvmArguments.addAll(workload.jvmArguments);
    jvmArguments.addAll(selection.jvmArguments);
    var time =
        TimeValue.milliseconds(Math.round(workload.iterationMillis * selection.timeFactor()));
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(Pattern.quote(workload.benchmark) + "$")
            .param("contender", contender)
            .param("workers", String.valueOf(cell.workers()))
            .param("tokensPerMicro", String.valueOf(tokensPerMicro))
            .threads(cell.variant().threads())
            .forks(1)
            .jvmArgs(jvmArguments.toArray(String[]::new))
            .warmupIterations(workload.warmUps)
            .warmupTime(time)
            .measurementIterations(workload.iterations)
            .measurementTime(time)
            .timeout(TimeValue.seconds(TIMEOUT_SECONDS))
            .shouldFailOnError(true);
    cell.variant().parameters().forEach(options::param);
    selection
        .profilers()
        .forEach(profiler -> options.addProfiler(profiler.getKlass(), profiler.getOpts()));
    if (workload.oneCpu) {
      options.jvm(oneCpuLauncher.orElseThrow().toString());
    }
    // JMH closes its stream after each run.
    var format =
        OutputFormatFactory.createFormatInstance(
            new UnCloseablePrintStream(log, UTF_8), VerboseMode.NORMAL);
    return new Runner(options.build(), format)
        .runSingle()
        .getAggregatedResult()
        .getIterationResults();
  }
}
