package dev.millrace.bench.service;

import dev.millrace.bench.measure.StolenTime;
import dev.millrace.bench.report.IncidentChart;
import dev.millrace.bench.report.LiveReport;
import dev.millrace.bench.report.ReportCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The command behind {@code ./bench service}. */
@Command(
    name = "service",
    sortOptions = false,
    description =
        "Measures how long a service's tasks wait in the default pool, beside the JDK's pools and other libraries.")
public final class ServiceCommand extends ReportCommand {
  private static final String LANES = "lanes";

  private static final List<String> SIZING_LOADS =
      Stream.concat(Loads.ALL.stream().map(Load::key), Stream.of(VirtualCallers.KEY, FreshJvm.KEY))
          .toList();

  private static final List<String> LANE_LOADS =
      Stream.concat(
              Stream.of(LANES, SickDatabase.CLASSES, SickDatabase.CALL_SITES, TenantTable.KEY),
              OverloadTable.FACTORS.stream().map(OverloadTable::key))
          .toList();

  @Parameters(
      paramLabel = "LOAD",
      description =
          "Any of partner, spike, rare, rare-one-class, stuck, waits, barrier, endless, compute,"
              + " contended, thrash, virtual (from Java 21) and fresh, which take about 15 minutes;"
              + " and sick, sick-async, overload-2x, overload-5x and tenants, which take about 9,"
              + " and for which lanes stands. Default: all.")
  private List<String> chosen = new ArrayList<>();

  @Mixin private Method method = new Method();

  /** Creates the command, which saves its report and chart in the given folder. */
  public ServiceCommand(Path folder) {
    super(folder, Stream.concat(SIZING_LOADS.stream(), LANE_LOADS.stream()).toList());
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
    report.print(LiveReport.machine() + "\n");
    if (SIZING_LOADS.stream().anyMatch(this::wants)) {
      measureSizing(report);
    }
    if (LANE_LOADS.stream().anyMatch(this::wants)) {
      measureLanes(report, load -> wants(LANES) || wants(load));
    }
    return true;
  }

  private void measureLanes(LiveReport report, Predicate<String> wanted)
      throws IOException, InterruptedException, ExecutionException {
    report.print(
        "\nEach pool runs once, with no other beside it, on a timetable from seed %d.\n"
            .formatted(method.seed));
    var unused = Loads.WARM_UP.run(Contender.MILLRACE, method.seed);
    StolenTime start = StolenTime.read();
    Optional<IncidentChart> chart = SickDatabase.print(report, method, wanted);
    OverloadTable.print(report, method, wanted);
    if (wanted.test(TenantTable.KEY)) {
      TenantTable.print(report, method);
    }
    report.print(
        "\nThe host took %.1f%% of the CPU time.\n"
            .formatted(100 * StolenTime.read().shareSince(start)));
    // Last, since it needs fonts, and a server without them must keep its report.
    if (chart.isPresent()) {
      chart.get().draw(folder.resolve("incident.png"));
    }
  }

  private void measureSizing(LiveReport report)
      throws IOException, InterruptedException, ExecutionException {
    report.print("\n" + method + "\n");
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
  }
}
