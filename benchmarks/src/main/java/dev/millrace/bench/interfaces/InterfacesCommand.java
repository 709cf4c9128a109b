package dev.millrace.bench.interfaces;

import dev.millrace.bench.interfaces.Table.Line;
import dev.millrace.bench.measure.Build;
import dev.millrace.bench.measure.StolenTime;
import dev.millrace.bench.report.LiveReport;
import dev.millrace.bench.report.ReportCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The command behind {@code ./bench interfaces}. */
@Command(
    name = "interfaces",
    sortOptions = false,
    description =
        "Measures each way to call the pool, beside the same job on the JDK or another library.")
public final class InterfacesCommand extends ReportCommand {
  @Parameters(
      paramLabel = "ROW",
      completionCandidates = Names.class,
      description = "Any of ${COMPLETION-CANDIDATES}. Default: all, which takes about 9 minutes.")
  private List<String> chosen = new ArrayList<>();

  @Mixin private Method method = new Method();

  /** Creates the command, which saves its report and the measured jars in the given folder. */
  public InterfacesCommand(Path folder) {
    super(folder, Rows.names());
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
  protected boolean measure(LiveReport report) throws IOException, InterruptedException {
    Build now = Build.snapshot(Build.current(), folder.resolve("core.jar"));
    Build before =
        method.before == null ? null : Build.snapshot(method.before, folder.resolve("before.jar"));
    report.print(
        "%s %s A rate is the median of the turns, ± half their interquartile range.\n"
            .formatted(LiveReport.machine(), method));
    StolenTime start = StolenTime.read();
    boolean succeeded = print(report, Table.besideTheJdk(), Rows.BESIDE_THE_JDK, now, before);
    Build beforeWithLanes = before != null && before.hasLanes() ? before : null;
    succeeded &= print(report, Table.besidePeers(), LaneRows.ALL, now, beforeWithLanes);
    succeeded &= print(report, Table.besidePeers(), VirtualRows.ALL, now, null);
    report.print(
        "- The host took %.1f%% of the CPU time.\n"
            .formatted(100 * StolenTime.read().shareSince(start)));
    return succeeded;
  }

  /** Prints a table of those rows that are wanted, and returns false if one failed. */
  private boolean print(
      LiveReport report, Table table, List<Row> rows, Build now, @Nullable Build before)
      throws IOException, InterruptedException {
    List<Row> wanted = rows.stream().filter(row -> wants(row.name())).toList();
    if (wanted.isEmpty()) {
      return true;
    }
    report.print(table.header(before != null));
    for (Row row : wanted) {
      boolean isNew = before != null && row.name().startsWith("map") && !before.hasMap();
      for (Line line : new Comparison(row, method, now, isNew ? null : before).measure()) {
        report.print(table.add(line));
      }
    }
    report.print(table.summary());
    return !table.failed();
  }

  /** The rows' names, for the help. */
  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Rows.names().iterator();
    }
  }
}
