package dev.millrace.agent.start;

import dev.millrace.internal.support.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What follows {@code millrace-agent.jar=}: options such as {@code console=8686}, between commas.
 */
final class Options {
  private static final List<String> NAMES =
      List.of("console", "address", "allow-host", "token", "token-file", "settings");
  private static final Pattern OPTION = Pattern.compile("(?s)([^=:;\\s]*)\\s*(?:=(.*)|.*)");
  private static final Pattern ANOTHER_OPTION =
      Pattern.compile("[;&:\\s](" + String.join("|", NAMES) + ")=");

  /** An option is bad. The message names it, and never holds a token. */
  static final class BadOption extends Exception {
    private static final long serialVersionUID = 1L;

    BadOption(String option, @Nullable String reason) {
      super("Bad option \"" + Text.oneLine(option) + "\": " + reason);
    }
  }

  interface Use {
    void accept(String value) throws IOException;
  }

  private final Map<String, List<String>> given = new LinkedHashMap<>();

  Options(String text) throws BadOption {
    for (String option : text.split(",", -1)) {
      Matcher parts = OPTION.matcher(option.strip());
      if (!option.isBlank() && parts.matches()) {
        add(parts.group(1), Objects.requireNonNullElse(parts.group(2), "").strip());
      }
    }
    for (String name : given.keySet()) {
      if (!name.equals("settings") && !has("console")) {
        throw new BadOption(name, "it is for the console. Add console=PORT.");
      }
    }
    if (has("token") && has("token-file")) {
      throw new BadOption("token-file", "token is given too. Keep one.");
    }
  }

  private void add(String name, String value) throws BadOption {
    if (!NAMES.contains(name)) {
      // What follows a token may be the rest of it.
      throw has("token")
          ? new BadOption("token", "an unknown option follows it, or it has a comma. " + usage())
          : new BadOption(name, "there is no such option. " + usage());
    }
    if (ANOTHER_OPTION.matcher(value).find()) {
      throw new BadOption(name, "put a comma before the next option.");
    }
    if (value.isEmpty()) {
      throw new BadOption(name, "it has no value. " + usage());
    }
    if (has(name) && !name.equals("allow-host")) {
      throw new BadOption(name, "it is given twice.");
    }
    given.computeIfAbsent(name, unused -> new ArrayList<>()).add(value);
  }

  boolean has(String name) {
    return given.containsKey(name);
  }

  /** Passes on each value of an option, and blames the option for what that refuses. */
  void use(String name, Use use) throws BadOption {
    try {
      for (String value : given.getOrDefault(name, List.of())) {
        use.accept(value);
      }
    } catch (IllegalArgumentException e) {
      throw new BadOption(name, e.getMessage());
    } catch (IOException e) {
      throw new BadOption(name, "it cannot be read: " + Text.oneLine(e));
    }
  }

  private static String usage() {
    return "The options are "
        + String.join(", ", NAMES)
        + ", as in console=8686,settings=pools.yaml";
  }
}
