package dev.millrace.agent.start;

import dev.millrace.agent.guest.FutureHooks;
import dev.millrace.agent.start.Options.BadOption;
import dev.millrace.agent.support.Messages;
import dev.millrace.agent.weave.JdkClasses;
import dev.millrace.config.SettingsFile;
import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.internal.support.JdkModules;
import dev.millrace.monitor.Monitor;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;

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
    ThreadFactory threads = CleanThreadFactory.forHelpers("millrace-agent");
    threads.newThread(monitoring).start();
    try {
      JdkClasses jdk = new JdkClasses(instrumentation);
      jdk.defineHooks("MillracePoolHooks");
      PoolPatch.install(jdk, threads);
      jdk.defineHooks("MillraceAgentHooks");
      FutureHooks.install(jdk);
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
    options.use("settings", file -> SettingsFile.follow(Path.of(file)));
    Monitor.Builder builder = Monitor.builder();
    if (!JdkModules.has("java.management")) {
      builder.instance("this JVM"); // The usual name comes from that module.
    }
    Monitor monitor = builder.start();
    if (options.has("console") && JdkModules.has("jdk.httpserver")) {
      ConsoleStart.start(options, monitor);
    } else if (options.has("console")) {
      Messages.print(
          "The console needs --add-modules jdk.httpserver. The application goes on without it.");
    }
  }
}
