package dev.millrace.bench.routes;

import dev.millrace.bench.measure.Options;
import dev.millrace.bench.measure.Wrk;
import dev.millrace.bench.report.LiveReport;
import dev.millrace.bench.routes.ShopJvm.Setup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.catalina.util.ServerInfo;
import org.springframework.boot.SpringBootVersion;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command behind {@code ./bench routes}. */
@Command(
    name = "routes",
    sortOptions = false,
    showDefaultValues = true,
    description =
        "Measures a Boot application with one route on a sick database, and with none, over"
            + " loopback, in four and a half minutes. It needs wrk.")
public final class RoutesCommand implements Callable<Integer> {
  @Option(names = "--sick-seconds", description = "For how long the database is sick.")
  int sickSeconds = 30;

  @Option(names = "--rounds", description = "Turns at saturation for each application and handler.")
  int rounds = 5;

  @Option(names = "--warm-up", description = "Seconds in which each JVM compiles its code.")
  int warmUp = 18;

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Spec
  private CommandSpec spec;

  private final Path folder;

  /** Creates the command, which saves its report in the given folder. */
  public RoutesCommand(Path folder) {
    this.folder = folder;
  }

  @Override
  public Integer call() throws InterruptedException, ExecutionException {
    Options.checkPositive(spec);
    List<ShopJvm> shops = new ArrayList<>();
    try {
      Wrk wrk = new Wrk(Files.createDirectories(folder));
      for (Setup setup : Setup.values()) {
        shops.add(new ShopJvm(setup, folder));
      }
      System.err.println("Warming up");
      HealthyCost.warmUp(wrk, shops, warmUp);
      measure(wrk, shops, new LiveReport(folder, "routes.md"));
      System.err.println("Saved in " + folder);
      return ExitCode.OK;
    } catch (IOException e) {
      System.err.println("bench: " + e.getMessage());
      return ExitCode.SOFTWARE;
    } finally {
      shops.forEach(ShopJvm::close);
    }
  }

  private void measure(Wrk wrk, List<ShopJvm> shops, LiveReport report)
      throws IOException, InterruptedException, ExecutionException {
    report.print(
        "Spring Boot %s and %s. %s\n\nNothing is sick: medians of %d rounds.\n"
            .formatted(
                SpringBootVersion.getVersion(),
                ServerInfo.getServerInfo(),
                LiveReport.machine(),
                rounds));
    report.print(HealthyCost.measure(wrk, shops, rounds));
    report.print(
        """

        400 healthy requests a second of 1 ms, and 200 on a database of 10 connections whose \
        15 ms become 500 ms for %d s. Callers give up after %d s.
        """
            .formatted(sickSeconds, Callers.GIVE_UP_SECONDS));
    report.print(SickRoute.HEADER);
    for (ShopJvm shop : shops) {
      // Closed at once, so that its backlog does not disturb the next.
      try (shop) {
        report.print(SickRoute.measure(shop, sickSeconds).row(shop.setup.title));
      }
    }
  }
}
