package dev.millrace.agent;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/** The entry point of {@code -javaagent:millrace-agent.jar}. */
public final class Launcher {
  private static boolean started;

  private Launcher() {}

  /** Starts the agent in a class loader of its own. It never throws, which would abort the JVM. */
  public static void premain(@Nullable String options, Instrumentation instrumentation) {
    if (started) {
      System.err.println("[millrace-agent] The agent is given twice. Only the first counts.");
      return;
    }
    started = true;
    try {
      File jar =
          new File(Launcher.class.getProtectionDomain().getCodeSource().getLocation().toURI());
      ClassLoader hidden = new AgentClassLoader(new JarFile(jar, false));
      hidden
          .loadClass("dev.millrace.agent.start.Agent")
          .getMethod("start", String.class, Instrumentation.class)
          .invoke(null, options == null ? "" : options, instrumentation);
    } catch (Throwable failure) {
      System.err.println("[millrace-agent] The agent could not start. The application goes on.");
      failure.printStackTrace();
    }
  }
}
