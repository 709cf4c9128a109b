package dev.millrace.bench.sizing;

import dev.millrace.bench.report.LiveReport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The command behind {@code ./bench sizing}. */
@Command(
    name = "sizing",
    sortOptions = false,
    description = "Measures self-sizing beside the best fixed size, rules of thumb and Dirigiste.")
public final class SizingCommand implements Callable<Integer> {
  private static final List<String> RESPONSES = List.of("burst", "barrier", "poisson");

  @Parameters(
      paramLabel = "WORKLOAD",
      description =
          "Any of cpu, empty, sleep, slow, mixed, database, outage, hikari, lock, thrash, changing,"
              + " burst, barrier and poisson. Default: all, which takes about an hour.")
  private List<String> chosen = new ArrayList<>();

  @Mixin private Method method = new Method();

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Spec
  private CommandSpec spec;

  private final Path folder;

  /** Creates the command, which saves its report and chart in the given folder. */
  public SizingCommand(Path folder) {
    this.folder = folder;
  }

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    check();
    System.setProperty("java.awt.headless", "true");
    LiveReport report = new LiveReport(folder, "sizing.md");
    report.print(
        "%s %s A rival's mean busy threads are in brackets.\n"
            .formatted(LiveReport.machine(), method));
    SaturatedTables tables = new SaturatedTables(method);
    List<Load> loads = Load.ALL.stream().filter(load -> wants(load.key())).toList();
    report.print(loads.isEmpty() ? "" : SaturatedTables.steadyHeader());
    for (Load load : loads) {
      report.print(tables.steadyRow(load));
    }
    report.print(wants("changing") ? tables.changing(folder.resolve("sizing.svg")) : "");
    Responses responses = new Responses(method);
    report.print(RESPONSES.stream().anyMatch(this::wants) ? Responses.header() : "");
    report.print(wants("burst") ? responses.burst() : "");
    report.print(wants("barrier") ? responses.barrier() : "");
    report.print(wants("poisson") ? responses.poisson() : "");
    System.err.println("Saved in " + folder);
    return ExitCode.OK;
  }

  private void check() {
    List<String> known =
        Stream.of(Load.ALL.stream().map(Load::key), Stream.of("changing"), RESPONSES.stream())
            .flatMap(keys -> keys)
            .toList();
    try {
      method.check();
      for (String name : chosen) {
        if (!known.contains(name)) {
          throw new IllegalArgumentException("No workload \"" + name + "\"; there are " + known);
        }
      }
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
  }

  private boolean wants(String workload) {
    return chosen.isEmpty() || chosen.contains(workload);
  }
}
