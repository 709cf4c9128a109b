package dev.millrace.bench.service;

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

/** The command behind {@code ./bench service}. */
@Command(
    name = "service",
    sortOptions = false,
    description =
        "Measures how long a service's tasks wait in the default pool, beside the JDK's pools and Dirigiste.")
public final class ServiceCommand extends ReportCommand {
  @Parameters(
      paramLabel = "LOAD",
      description =
          "Any of partner, spike, rare, rare-one-class, stuck, waits, barrier, endless, compute,"
              + " contended, thrash, virtual (from Java 21) and fresh. Default: all, which takes"
              + " about 15 minutes.")
  private List<String> chosen = new ArrayList<>();

  @Mixin private Method method = new Method();

  /** Creates the command, which saves its report in the given folder. */
  public ServiceCommand(Path folder) {
    super(
        folder,
        Stream.concat(
                Loads.ALL.stream().map(Load::key), Stream.of(VirtualCallers.KEY, FreshJvm.KEY))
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
    report.print("%s %s\n".formatted(LiveReport.machine(), method));
    List<Load> loads = Loads.ALL.stream().filter(load -> wants(load.key())).toList();
    if (!loads.isEmpty()) {
      WaitTable table = new WaitTable(method);
      table.warmUp();
      report.print(WaitTable.header());
      for (Load load : loads) {
        report.print(table.rows(load));
      }
      report.print(WaitTable.NOTES);
    }
    report.print(wants(VirtualCallers.KEY) || wants(FreshJvm.KEY) ? RatioTable.header() : "");
    report.print(wants(VirtualCallers.KEY) ? VirtualCallers.row(method.repeats) : "");
    report.print(wants(FreshJvm.KEY) ? FreshJvm.rows(method.repeats) : "");
    return true;
  }
}
