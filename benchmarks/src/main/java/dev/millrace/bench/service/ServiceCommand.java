package dev.millrace.bench.service;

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

/** The command behind {@code ./bench service}. */
@Command(
    name = "service",
    sortOptions = false,
    description =
        "Measures how long a service's tasks wait in the default pool, beside the JDK's pools and Dirigiste.")
public final class ServiceCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "LOAD",
      description =
          "Any of partner, spike, rare, rare-one-class, stuck, waits, barrier, endless, compute,"
              + " contended, thrash, virtual (from Java 21) and fresh. Default: all, which takes"
              + " about 15 minutes.")
  private List<String> chosen = new ArrayList<>();

  @Mixin private Method method = new Method();

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Spec
  private CommandSpec spec;

  private final Path folder;

  /** Creates the command, which saves its report in the given folder. */
  public ServiceCommand(Path folder) {
    this.folder = folder;
  }

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    check();
    LiveReport report = new LiveReport(folder, "service.md");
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
    System.err.println("Saved in " + folder);
    return ExitCode.OK;
  }

  private void check() {
    List<String> known =
        Stream.concat(
                Loads.ALL.stream().map(Load::key), Stream.of(VirtualCallers.KEY, FreshJvm.KEY))
            .toList();
    try {
      method.check();
      for (String name : chosen) {
        if (!known.contains(name)) {
          throw new IllegalArgumentException("No load \"" + name + "\"; there are " + known);
        }
      }
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
  }

  private boolean wants(String load) {
    return chosen.isEmpty() || chosen.contains(load);
  }
}
