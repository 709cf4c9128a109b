package dev.millrace.bench.agent;

import dev.millrace.bench.measure.ChildJvm;
import dev.millrace.bench.measure.CpuWork;
import dev.millrace.bench.measure.Options;
import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.report.LiveReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.openjdk.jmh.infra.Blackhole;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command behind {@code ./bench agent}. */
@Command(
    name = "agent",
    sortOptions = false,
    showDefaultValues = true,
    description =
        "Measures what the Java agent costs the JDK's pools and a JVM's start, in four minutes.")
public final class AgentCommand implements Callable<Integer> {
  private static final int TASK_MICROS = 10;
  private static final double MIN_KEPT = 0.97;
  private static final int MAX_START_MILLIS = 500;
  private static final int STARTS = 15;
  private static final int WARM_UP_MILLIS = 600;
  private static final int TURN_MILLIS = 250;

  @Option(names = "--forks", description = "Pairs of JVMs, one with the agent and one without.")
  int forks = 4;

  @Option(names = "--rounds", description = "Turns that each JVM of a pair gets for each row.")
  int rounds = 7;

  @Option(names = "--jar", description = "The agent.")
  Path jar =
      Path.of(
              System.getProperty("bench.target", "target"),
              "../../millrace-agent/target/millrace-agent.jar")
          .normalize();

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Spec
  private CommandSpec spec;

  private final Path folder;

  private record Row(Call call, int micros) {}

  /** One figure from each JVM of a pair, taken one after the other. */
  private record Turn(double plain, double watched) {}

  /** Creates the command, which saves its report in the given folder. */
  public AgentCommand(Path folder) {
    this.folder = folder;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    Options.checkPositive(spec);
    if (!Files.isRegularFile(jar)) {
      System.err.println(
          "bench: there is no " + jar + ". Run mvn package -DskipTests -pl millrace-agent -am");
      return ExitCode.USAGE;
    }
    LiveReport report = new LiveReport(folder, "agent.md");
    report.print(LiveReport.machine() + " The agent has its console on.\n");
    reportStart(report);
    reportThroughput(report);
    System.err.println("Saved in " + folder);
    return ExitCode.OK;
  }

  private ChildJvm start(boolean withAgent) throws IOException {
    List<String> options = new ArrayList<>(List.of("-cp", System.getProperty("java.class.path")));
    // Inlined, the same work takes a few percent more or less in each place that it is compiled
    // into.
    options.add("-XX:CompileCommand=quiet");
    options.add("-XX:CompileCommand=dontinline," + Blackhole.class.getName() + "::consumeCPU");
    if (withAgent) {
      options.add("-javaagent:" + jar + "=console=0");
    }
    return new ChildJvm(options, Application.class);
  }

  private void reportStart(LiveReport report) throws IOException, InterruptedException {
    List<Turn> turns = new ArrayList<>();
    for (int i = 0; i < STARTS; i++) {
      turns.add(new Turn(millisToMain(false), millisToMain(true)));
    }
    double added = Runs.median(turns, turn -> turn.watched() - turn.plain());
    report.print(
        "\nThe agent delays `main` by %.0f ms, the median of %d starts. Under %d ms: %s.\n"
            .formatted(added, STARTS, MAX_START_MILLIS, Runs.verdict(added < MAX_START_MILLIS)));
  }

  private double millisToMain(boolean withAgent) throws IOException, InterruptedException {
    long start = System.nanoTime();
    try (ChildJvm jvm = start(withAgent)) {
      jvm.readNumber();
      double millis = (double) (System.nanoTime() - start) / 1e6;
      jvm.awaitExit();
      return millis;
    }
  }

  private void reportThroughput(LiveReport report) throws IOException {
    Map<Row, List<Turn>> rows = new LinkedHashMap<>();
    for (int micros : new int[] {TASK_MICROS, 0}) {
      for (Call call : Call.values()) {
        rows.put(new Row(call, micros), new ArrayList<>());
      }
    }
    long tokensPerMicro = CpuWork.calibrateTokensPerMicro();
    for (int fork = 0; fork < forks; fork++) {
      measurePair(rows, tokensPerMicro);
    }
    report.print(
        Runs.header(
            List.of("Call", "Task", "Plain, tasks/s", "With the agent", "Kept", "Over 97%")));
    for (var row : rows.entrySet()) {
      int micros = row.getKey().micros();
      double kept = Runs.median(row.getValue(), turn -> turn.watched() / turn.plain());
      report.print(
          Runs.row(
              List.of(
                  row.getKey().call().title,
                  micros == 0 ? "Empty" : micros + " µs",
                  "%,.0f".formatted(Runs.median(row.getValue(), Turn::plain)),
                  "%,.0f".formatted(Runs.median(row.getValue(), Turn::watched)),
                  Runs.percent(100 * kept),
                  micros == 0 ? "" : Runs.verdict(kept > MIN_KEPT))));
    }
  }

  private void measurePair(Map<Row, List<Turn>> rows, long tokensPerMicro) throws IOException {
    try (ChildJvm plain = start(false);
        ChildJvm watched = start(true)) {
      plain.readNumber();
      watched.readNumber();
      for (Row row : rows.keySet()) {
        rate(plain, row, tokensPerMicro, WARM_UP_MILLIS);
        rate(watched, row, tokensPerMicro, WARM_UP_MILLIS);
      }
      for (var row : rows.entrySet()) {
        for (int round = 0; round < rounds; round++) {
          row.getValue()
              .add(
                  new Turn(
                      rate(plain, row.getKey(), tokensPerMicro, TURN_MILLIS),
                      rate(watched, row.getKey(), tokensPerMicro, TURN_MILLIS)));
        }
      }
    }
  }

  private static double rate(ChildJvm jvm, Row row, long tokensPerMicro, int millis)
      throws IOException {
    jvm.send(row.call().name() + " " + row.micros() * tokensPerMicro + " " + millis);
    return jvm.readNumber();
  }
}
