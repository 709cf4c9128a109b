package dev.millrace.bench.sizing;

import dev.millrace.bench.report.LiveReport;
import dev.millrace.bench.report.ReportCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The command behind {@code ./bench sizing}. */
@Command(
    name = "sizing",
    sortOptions = false,
    description = "Measures self-sizing beside the best fixed size, rules of thumb and Dirigiste.")
public final class SizingCommand extends ReportCommand {
  private static final List<String> RESPONSES = List.of("burst", "barrier", "poisson");

  @Parameters(
      paramLabel = "WORKLOAD",
      description =
          "Any of cpu, empty, sleep, slow, mixed, database, outage, hikari, lock, thrash, changing,"
              + " burst, barrier and poisson. Default: all, which takes about an hour.")
  private List<String> chosen = new ArrayList<>();

  @Mixin private Method method = new Method();

  /** Creates the command, which saves its report and chart in the given folder. */
  public SizingCommand(Path folder) {
    super(
        folder,
        Stream.of(Load.ALL.stream().map(Load::key), Stream.of("changing"), RESPONSES.stream())
            .flatMap(keys -> keys)
            .toList());
  }

  @Override
  protected List<String> chosen() {
    return chosen;
  }

  @Override
  protected void checkOptions() {
    method.check();
  }

  @Override
  protected boolean measure(LiveReport report)
      throws IOException, InterruptedException, ExecutionException {
    System.setProperty("java.awt.headless", "true");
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
    return true;
  }
}
