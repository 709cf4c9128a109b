package dev.millrace.config;

import dev.millrace.Tuner;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.SettingsException;
import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/**
 * Checks a settings file before a deployment. It builds no pool.
 *
 * <pre>
 * java -cp CLASSPATH dev.millrace.config.CheckSettings pools.yaml
 * </pre>
 */
public final class CheckSettings {
  private static final String USAGE =
      """
      Usage: java dev.millrace.config.CheckSettings FILE
      Prints the settings that each pool of a YAML or properties file would have.""";

  private CheckSettings() {}

  /**
   * Prints the effective settings of each pool in a file, and exits the JVM. The status is 0 for a
   * good file, 1 for a bad one and 2 for wrong arguments.
   *
   * @param arguments the path of one YAML or properties file, or {@code --help}
   */
  public static void main(String[] arguments) {
    System.exit(run(arguments, System.out, System.err));
  }

  static int run(String[] arguments, PrintStream out, PrintStream err) {
    if (arguments.length != 1) {
      err.println(USAGE);
      return 2;
    }
    if (arguments[0].equals("-h") || arguments[0].equals("--help")) {
      out.println(USAGE);
      return 0;
    }
    Map<String, PoolSettings> pools;
    try {
      pools = new TreeMap<>(Tuner.effective(FileSnapshot.of(Path.of(arguments[0])).parse()));
    } catch (SettingsException | InvalidPathException e) {
      err.println(arguments[0] + ": " + e.getMessage());
      return 1;
    }
    if (pools.isEmpty()) {
      err.println(arguments[0] + " names no pool, so it sets nothing.");
    }
    pools.forEach(
        (name, settings) -> {
          out.println("Pool \"" + name + "\"");
          settings.asMap().forEach((key, value) -> out.println("  " + key + ": " + value));
        });
    return 0;
  }
}
