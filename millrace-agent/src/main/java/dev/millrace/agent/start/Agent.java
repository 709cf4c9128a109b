package dev.millrace.agent.start;

import dev.millrace.agent.start.Options.BadOption;
import dev.millrace.agent.support.Messages;
import dev.millrace.agent.weave.JdkClasses;
import dev.millrace.config.SettingsFile;
import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.monitor.Console;
import dev.millrace.monitor.Monitor;
import dev.millrace.settings.SettingsException;
import java.io.UncheckedIOException;
import java.lang.instrument.Instrumentation;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Starts the agent. All that it starts lasts as long as the JVM, on daemon threads. */
public final class Agent {
  private Agent() {}

  /**
   * Called by the launcher. It exits the JVM if an option is bad, and otherwise throws on failure.
   */
  public static void start(String options, Instrumentation instrumentation) throws Exception {
    FutureTask<Void> monitoring =
        new FutureTask<>(
            () -> {
              startMonitoring(new Options(options));
              return null;
            });
    // Both halves are mostly class loading, so a second core halves the wait.
    CleanThreadFactory.helper("millrace-agent-start", monitoring).start();
    try {
      JdkClasses jdk = new JdkClasses(instrumentation);
      jdk.defineHooks("MillracePoolHooks");
      PoolPatch.install(jdk);
    } finally {
      await(monitoring);
    }
  }

  private static void await(FutureTask<Void> monitoring)
      throws InterruptedException, ExecutionException {
    try {
      monitoring.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof BadOption bad) {
        Messages.print(String.valueOf(bad.getMessage()));
        System.exit(1);
      }
      throw e;
    }
  }

  private static void startMonitoring(Options options) throws BadOption {
    try {
      if (options.settings != null) {
        SettingsFile.follow(options.settings);
      }
    } catch (SettingsException e) {
      throw new BadOption("settings", e.getMessage());
    }
    Monitor monitor = Monitor.start();
    if (options.console != null) {
      startConsole(options.console.monitor(monitor));
    }
  }

  private static void startConsole(Console.Builder console) throws BadOption {
    try {
      Messages.print("The console is at " + console.start().uri());
    } catch (IllegalArgumentException e) {
      throw new BadOption("address", e.getMessage());
    } catch (UncheckedIOException e) {
      // Not a bad option: an earlier JVM may still have the port, and the service matters more.
      Messages.print(e.getMessage() + ". The application goes on without it.");
    }
  }
}
