package dev.millrace.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.MillraceExecutor;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import org.apache.curator.framework.CuratorFramework;

/** An application in a JVM of its own, with a pool "orders". It ends when its input does. */
final class Instance implements AutoCloseable {
  private final Process process;
  private final PrintStream questions;
  private final BufferedReader answers;

  Instance(String connectString, String path, String name) throws IOException {
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx64m",
                "-cp",
                System.getProperty("java.class.path"),
                Instance.class.getName(),
                connectString,
                path,
                name)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    questions = new PrintStream(process.getOutputStream(), true, UTF_8);
    answers = process.inputReader(UTF_8);
  }

  /** Returns the pool's size, as a task that runs on it finds it. */
  int threads() throws IOException {
    questions.println();
    return Integer.parseInt(answers.readLine());
  }

  /** Freezes the JVM with {@code STOP}, or lets it go on with {@code CONT}. */
  void signal(String name) throws IOException, InterruptedException {
    String command = "kill -" + name + " " + process.pid();
    if (new ProcessBuilder("sh", "-c", command).start().waitFor() != 0) {
      throw new IOException(command + " failed");
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  public static void main(String[] arguments) throws Exception {
    try (CuratorFramework client =
            Server.started(Server.client(arguments[0]).sessionTimeoutMs(3_000));
        ZooKeeperSettings settings = ZooKeeperSettings.follow(client, arguments[1], arguments[2]);
        MillraceExecutor orders = settings.executor("orders").threads(1).build()) {
      BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      while (in.readLine() != null) {
        System.out.println(orders.submit(orders::getMaximumPoolSize).get());
      }
    }
  }
}
