package dev.millrace.bench.report;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A subcommand that measures the workloads named on its command line, and saves a report. */
public abstract class ReportCommand implements Callable<Integer> {
  /** Where the report and any other files are saved. */
  protected final Path folder;

  private final List<String> known;

  @SuppressWarnings("NullAway.Init") // Picocli sets it.
  @Spec
  private CommandSpec spec;

  /** Creates a command that has the given workloads. */
  protected ReportCommand(Path folder, List<String> known) {
    this.folder = folder;
    this.known = known;
  }

  /** Returns the names on the command line. None stands for all. */
  protected abstract List<String> chosen();

  /** Throws {@code IllegalArgumentException}, with a message for the user, if an option is bad. */
  protected abstract void checkOptions();

  /** Prints the report, and returns false if a workload failed. A missed target is no failure. */
  protected abstract boolean measure(LiveReport report)
      throws IOException, InterruptedException, ExecutionException;

  /** Returns whether the command line asks for a workload. */
  protected final boolean wants(String name) {
    return chosen().isEmpty() || chosen().contains(name);
  }

  @Override
  public final Integer call() throws IOException, InterruptedException, ExecutionException {
    check();
    boolean succeeded = measure(new LiveReport(folder, spec.name() + ".md"));
    System.err.println("Saved in " + folder);
    return succeeded ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private void check() {
    try {
      checkOptions();
      for (String name : chosen()) {
        if (!known.contains(name)) {
          throw new IllegalArgumentException("No workload \"" + name + "\"; there are " + known);
        }
      }
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
  }
}
