package dev.millrace.agent.start;

import dev.millrace.agent.start.Options.BadOption;
import dev.millrace.agent.support.Messages;
import dev.millrace.internal.support.Text;
import dev.millrace.monitor.Console;
import dev.millrace.monitor.Monitor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Starts the console. The class cannot be linked in a runtime without {@code jdk.httpserver}. */
final class ConsoleStart {
  private static final int MAX_TOKEN_BYTES = 4_096;

  private ConsoleStart() {}

  static void start(Options options, Monitor monitor) throws BadOption {
    Console.Builder console = builder(options).monitor(monitor);
    try {
      Messages.print("The console is at " + console.start().uri());
    } catch (IllegalArgumentException e) {
      throw new BadOption("address", e.getMessage());
    } catch (UncheckedIOException e) {
      // Not a bad option: an earlier JVM may still have the port, and the service matters more.
      Messages.print(e.getMessage() + ". The application goes on without it.");
    }
  }

  static Console.Builder builder(Options options) throws BadOption {
    Console.Builder console = Console.builder();
    options.use("console", value -> console.port(port(value)));
    options.use("address", console::address);
    options.use("allow-host", console::allowHost);
    options.use("token", console::token);
    options.use("token-file", value -> console.token(read(Path.of(value))));
    return console;
  }

  private static int port(String value) {
    try {
      return Integer.parseInt(value);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "it must be a port, or 0 for any free one, but was \"" + Text.oneLine(value) + "\"", e);
    }
  }

  private static String read(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_TOKEN_BYTES + 1);
      if (bytes.length > MAX_TOKEN_BYTES) {
        throw new IllegalArgumentException("the file is over " + MAX_TOKEN_BYTES + " bytes");
      }
      StringWriter text = new StringWriter();
      new UnicodeReader(new ByteArrayInputStream(bytes))
          .transferTo(text); // By its byte order mark.
      return text.toString();
    }
  }
}
