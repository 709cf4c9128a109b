package dev.millrace.agent.start;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.support.Text;
import dev.millrace.monitor.Console;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What follows {@code millrace-agent.jar=}: options such as {@code console=8686}, between commas.
 */
final class Options {
  private static final List<String> NAMES =
      List.of("console", "address", "allow-host", "token", "token-file", "settings");
  private static final int MAX_TOKEN_BYTES = 4_096;

  /** An option is bad. The message names it, and never holds a token. */
  static final class BadOption extends Exception {
    private static final long serialVersionUID = 1L;

    BadOption(String option, @Nullable String reason) {
      super("Bad option \"" + Text.oneLine(option) + "\": " + reason);
    }
  }

  /** Null if no console is wanted. */
  Console.@Nullable Builder console;

  @Nullable Path settings;

  private final Set<String> given = new HashSet<>();

  Options(String text) throws BadOption {
    for (String option : text.split(",", -1)) {
      if (!option.isBlank()) {
        int equals = option.indexOf('=');
        add(
            (equals < 0 ? option : option.substring(0, equals)).strip(),
            equals < 0 ? "" : option.substring(equals + 1).strip());
      }
    }
    for (String name : given) {
      if (!name.equals("settings") && !given.contains("console")) {
        throw new BadOption(name, "it is for the console. Add console=PORT.");
      }
    }
    if (given.contains("token") && given.contains("token-file")) {
      throw new BadOption("token-file", "token is given too. Keep one.");
    }
  }

  private void add(String name, String value) throws BadOption {
    if (!NAMES.contains(name)) {
      // What follows a token may be the rest of it.
      throw given.contains("token")
          ? new BadOption("token", "an unknown option follows it, or it has a comma. " + usage())
          : new BadOption(name, "there is no such option. " + usage());
    }
    if (value.isEmpty()) {
      throw new BadOption(name, "it has no value. " + usage());
    }
    if (!given.add(name) && !name.equals("allow-host")) {
      throw new BadOption(name, "it is given twice.");
    }
    try {
      switch (name) {
        case "console" -> console().port(port(value));
        case "address" -> console().address(value);
        case "allow-host" -> console().allowHost(value);
        case "token" -> console().token(value);
        case "token-file" -> console().token(read(Path.of(value)));
        default -> settings = Path.of(value);
      }
    } catch (IllegalArgumentException e) {
      throw new BadOption(name, e.getMessage());
    } catch (IOException e) {
      throw new BadOption(name, "it cannot be read: " + Text.oneLine(e));
    }
  }

  private Console.Builder console() {
    console = console != null ? console : Console.builder();
    return console;
  }

  private static String usage() {
    return "The options are "
        + String.join(", ", NAMES)
        + ", as in console=8686,settings=pools.yaml";
  }

  private static int port(String value) {
    try {
      return Integer.parseInt(value);
    } catch (NumberFormatException e) {
      // Only the first word, since a token may follow a separator that is not a comma.
      String shown =
          Text.oneLine(value.split("[=;&\\s]", 2)[0]) + (value.contains("=") ? "..." : "");
      throw new IllegalArgumentException(
          "it must be a port, or 0 for any free one, but was \"" + shown + "\". " + usage(), e);
    }
  }

  private static String read(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_TOKEN_BYTES + 1);
      if (bytes.length > MAX_TOKEN_BYTES) {
        throw new IllegalArgumentException("the file is over " + MAX_TOKEN_BYTES + " bytes");
      }
      return new String(bytes, UTF_8).replace("\uFEFF", "");
    }
  }
}
