package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bench.agent.AgentCommand;
import dev.millrace.bench.interfaces.InterfacesCommand;
import dev.millrace.bench.plan.Run;
import dev.millrace.bench.plan.Selection;
import dev.millrace.bench.routes.RoutesCommand;
import dev.millrace.bench.service.ServiceCommand;
import dev.millrace.bench.sizing.SizingCommand;
import dev.millrace.bench.tomcat.TomcatCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The command behind {@code ./bench}. */
@Command(
    name = "./bench",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Measures Millrace beside its peers, and prints a Markdown report of its targets.",
      "The report, the samples and JMH's log are saved under benchmarks/target/results."
    })
public final class Main implements Callable<Integer> {
  @Mixin private Selection selection = new Selection();

  @Option(
      names = "--java",
      scope = ScopeType.INHERIT,
      paramLabel = "DIR",
      description = "The JDK to measure on; default: JAVA_HOME.")
  String jdkForTheScript = "";

  @Option(
      names = "--no-build",
      scope = ScopeType.INHERIT,
      description = "Uses the classes of the last build.")
  boolean noBuildForTheScript;

  @Option(
      names = {"-h", "--help"},
      scope = ScopeType.INHERIT,
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  private Main() {}

  /** Exits with 1 if a fork failed, and with 2 for bad arguments. */
  public static void main(String[] args) {
    var command = new CommandLine(new Main()).addSubcommand(new SizingCommand(newFolder()));
    command.addSubcommand(new ServiceCommand(newFolder()));
    command.addSubcommand(new InterfacesCommand(newFolder()));
    command.addSubcommand(new TomcatCommand(newFolder()));
    command.addSubcommand(new RoutesCommand(newFolder()));
    command.addSubcommand(new AgentCommand(newFolder()));
    command.setParameterExceptionHandler((error, unused) -> refuse(error));
    System.exit(command.execute(args));
  }

  @Override
  public Integer call() throws IOException {
    try {
      selection.check();
    } catch (IllegalArgumentException e) {
      return refuse(e);
    }
    Path folder = newFolder();
    try (var run = new Run(selection, folder)) {
      // In UTF-8 whatever the locale, since the report is a file's worth of Markdown.
      System.out.writeBytes(run.measure().getBytes(UTF_8));
      System.out.flush();
      System.err.println("Saved in " + folder);
      return run.failed() ? ExitCode.SOFTWARE : ExitCode.OK;
    }
  }

  private static Path newFolder() {
    String now =
        LocalDateTime.now(ZoneOffset.UTC).format(DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss"));
    return Path.of(
        System.getProperty("bench.target", "target"),
        "results",
        now + "-java" + Runtime.version().feature());
  }

  private static int refuse(Exception error) {
    System.err.println("bench: " + error.getMessage() + "\nSee ./bench --help.");
    return ExitCode.USAGE;
  }
}
