package dev.millrace.bench.tomcat;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bench.measure.Options;
import dev.millrace.bench.measure.Wrk;
import dev.millrace.bench.measure.Wrk.Reading;
import dev.millrace.bench.tomcat.Server.Contender;
import dev.millrace.bench.tomcat.Server.Handler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.catalina.util.ServerInfo;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command behind {@code ./bench tomcat}. */
@Command(
    name = "tomcat",
    sortOptions = false,
    description =
        "Measures Tomcat on Millrace and on its own executor, with wrk over loopback, in about"
            + " four minutes.")
public final class TomcatCommand implements Callable<Integer> {
  @Option(
      names = "--forks",
      showDefaultValue = Visibility.ALWAYS,
      description = "Fresh JVMs for each executor.")
  int forks = 3;

  @Option(
      names = "--rounds",
      showDefaultValue = Visibility.ALWAYS,
      description = "Turns for each executor, handler and fork.")
  int rounds = 12;

  @Option(
      names = "--seconds",
      showDefaultValue = Visibility.ALWAYS,
      description = "The length of a turn.")
  int seconds = 1;

  @Option(
      names = "--warm-up",
      showDefaultValue = Visibility.ALWAYS,
      description = "Seconds of light load in which a fresh JVM compiles its code.")
  int warmUp = 12;

  @Option(
      names = "--connections",
      showDefaultValue = Visibility.ALWAYS,
      description = "The connections that wrk keeps busy.")
  int connections = 128;

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Spec
  private CommandSpec spec;

  private final Path folder;
  private final Map<Handler, Rounds> results = new EnumMap<>(Handler.class);

  /** Creates the command, which saves its report and the servers' logs in the given folder. */
  public TomcatCommand(Path folder) {
    this.folder = folder;
  }

  @Override
  public Integer call() {
    Options.checkPositive(spec);
    try {
      Wrk wrk = new Wrk(Files.createDirectories(folder));
      for (int fork = 0; fork < forks; fork++) {
        System.err.println("Fork " + (fork + 1) + " of " + forks);
        measure(wrk, fork);
      }
      String report = report();
      Files.writeString(folder.resolve("tomcat.md"), report);
      System.out.writeBytes(report.getBytes(UTF_8));
      System.out.flush();
      System.err.println("Saved in " + folder);
      return ExitCode.OK;
    } catch (IOException e) {
      System.err.println("bench: " + e.getMessage());
      return ExitCode.SOFTWARE;
    }
  }

  private void measure(Wrk wrk, int fork) throws IOException {
    try (var ours = new Server(Contender.MILLRACE, folder);
        var theirs = new Server(Contender.TOMCAT, folder)) {
      warm(wrk, ours);
      warm(wrk, theirs);
      for (int round = 0; round < rounds; round++) {
        boolean oursFirst = (fork + round) % 2 == 0;
        for (Handler handler : Handler.values()) {
          Reading first = wrk.run((oursFirst ? ours : theirs).url(handler), connections, seconds);
          Reading second = wrk.run((oursFirst ? theirs : ours).url(handler), connections, seconds);
          note(handler, oursFirst ? first : second, oursFirst ? second : first);
        }
      }
    }
  }

  /** Mostly over few connections, since many busy threads would starve the compiler. */
  private void warm(Wrk wrk, Server server) throws IOException {
    wrk.run(server.url(Handler.WAITING), connections, 1);
    wrk.run(server.url(Handler.TRIVIAL), 2, warmUp);
    wrk.run(server.url(Handler.TRIVIAL), connections, 3);
  }

  private void note(Handler handler, Reading millrace, Reading tomcat) {
    System.err.println("  " + handler.title + ": Millrace " + millrace + "; Tomcat " + tomcat);
    results.computeIfAbsent(handler, unused -> new Rounds()).add(millrace, tomcat);
  }

  private String report() {
    StringBuilder report =
        new StringBuilder(
            "%s on Java %s, %s, %d CPUs. %d connections; %d forks of %d rounds of %d s.\n\n"
                .formatted(
                    ServerInfo.getServerInfo(),
                    Runtime.version(),
                    System.getProperty("os.name"),
                    Runtime.getRuntime().availableProcessors(),
                    connections,
                    forks,
                    rounds,
                    seconds));
    report.append(Rounds.HEADER);
    results.forEach((handler, readings) -> report.append(readings.rows(handler.title)));
    return report.toString();
  }
}
