package dev.millrace.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import shop.Main;

/** A JVM that runs {@link Main} under the agent's jar, on the Java that runs the tests. */
public final class AgentJvm implements AutoCloseable {
  public static final Path JAR = Path.of("target", "millrace-agent.jar").toAbsolutePath();
  public static final String TOKEN = "a-token-for-tests";

  private static final Pattern ADDRESS = Pattern.compile("The console is at (http://\\S+)");
  private static final int LIMIT_SECONDS = 60;
  private static final String ENDED = "The JVM has ended";

  private final Process process;
  private final Thread reader;
  private final List<String> output = new CopyOnWriteArrayList<>();
  private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();

  /** Starts a JVM with these arguments, which are to end with the class path. */
  public AgentJvm(List<String> arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m"));
    command.addAll(arguments);
    command.add(Main.class.getName());
    process = new ProcessBuilder(command).redirectErrorStream(true).start();
    reader = new Thread(this::read, "agent-jvm-output");
    reader.start();
  }

  /** Starts an application of the test classes and the jars that hold the given ones. */
  public static AgentJvm start(String options, Class<?>... libraries) throws IOException {
    return new AgentJvm(List.of(agent(options), "-cp", classPath(libraries)));
  }

  /** As {@link #start}, with a console that takes {@link #TOKEN}. */
  public static AgentJvm withConsole(Class<?>... libraries) throws IOException {
    return start("console=0,token=" + TOKEN, libraries);
  }

  public static String agent(String options) {
    return "-javaagent:" + JAR + (options.isEmpty() ? "" : "=" + options);
  }

  public static String classPath(Class<?>... libraries) {
    List<String> entries = new ArrayList<>(List.of(locationOf(Main.class)));
    for (Class<?> library : libraries) {
      entries.add(locationOf(library));
    }
    return String.join(File.pathSeparator, entries);
  }

  private static String locationOf(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  public static ConditionFactory await() {
    return Awaitility.await().pollInterval(Duration.ofMillis(50)).atMost(LIMIT_SECONDS, SECONDS);
  }

  private void read() {
    try (BufferedReader lines = process.inputReader(UTF_8)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (line.startsWith(Main.ANSWER)) {
          answers.add(line.substring(Main.ANSWER.length()));
        } else {
          output.add(line);
        }
      }
    } catch (IOException closed) {
      // By close().
    }
    answers.add(ENDED);
  }

  /** Calls a static method without parameters in the application, and returns its result. */
  public String call(Class<?> scene, String method) throws IOException, InterruptedException {
    process.getOutputStream().write((scene.getName() + " " + method + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
    String answer = answers.poll(LIMIT_SECONDS, SECONDS);
    assertThat(answer).as(() -> method + ", after:\n" + output()).isNotNull().isNotEqualTo(ENDED);
    return answer;
  }

  /** Returns what the JVM has written, apart from the answers. */
  public String output() {
    return String.join("\n", output);
  }

  /** Waits for the agent to say where its console is, and returns a client with the token. */
  public ConsoleApi console() {
    await().untilAsserted(() -> assertThat(output()).containsPattern(ADDRESS));
    Matcher address = ADDRESS.matcher(output());
    assertThat(address.find()).isTrue();
    return new ConsoleApi(URI.create(address.group(1)), TOKEN);
  }

  /** Lets {@code main} return, and returns the status with which the JVM then exits. */
  public int exitStatus() throws IOException, InterruptedException {
    process.getOutputStream().close();
    assertThat(process.waitFor(LIMIT_SECONDS, SECONDS)).as("The JVM has exited").isTrue();
    reader.join();
    return process.exitValue();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
