package dev.millrace.stress.search;

import dev.millrace.stress.search.scenario.Scenarios;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** The search's command line. */
final class Options {
  static final String USAGE =
      """
      Usage: stress/run search [OPTION]...
        --seconds N       how long to search (20)
        --scenario A,B    only the scenarios whose names start so
        --skip A,B        leave out the scenarios whose names start so
        --from N          the first seed of each scenario (a fresh one)
        --seed N          repeat this one seed
        --jobs N          rounds that run at once (4)
        --hang-seconds N  how long a round may take before it counts as hung (30)
        --no-timing       set millrace.timing=false, so that plain tasks are queued unwrapped
      Scenarios:\s"""
          + String.join(" ", Scenarios.names());

  final List<String> scenarios = new ArrayList<>(Scenarios.names());
  Duration time = Duration.ofSeconds(20);
  Duration hangLimit = Duration.ofSeconds(30);
  long firstSeed = ThreadLocalRandom.current().nextLong(1_000_000_000_000L);
  boolean repeatsSeed;
  int jobs = 4;
  boolean timing = true;

  /** Throws {@link IllegalArgumentException} for a bad argument. */
  Options(String... arguments) {
    for (Iterator<String> rest = List.of(arguments).iterator(); rest.hasNext(); ) {
      String option = rest.next();
      switch (option) {
        case "--seconds" -> time = Duration.ofSeconds(positive(option, rest));
        case "--hang-seconds" -> hangLimit = Duration.ofSeconds(positive(option, rest));
        case "--jobs" -> jobs = positive(option, rest);
        case "--scenario" -> scenarios.retainAll(matching(value(option, rest)));
        case "--skip" -> scenarios.removeAll(matching(value(option, rest)));
        case "--no-timing" -> timing = false;
        case "--from", "--seed" -> {
          firstSeed = number(option, rest);
          repeatsSeed = option.equals("--seed");
        }
        default -> throw new IllegalArgumentException("Unknown option " + option);
      }
    }
    if (scenarios.isEmpty()) {
      throw new IllegalArgumentException("The options leave no scenario to run");
    }
  }

  String replayCommand(String scenario, long seed) {
    return "stress/run search --scenario %s --seed %d%s"
        .formatted(scenario, seed, timing ? "" : " --no-timing");
  }

  private static List<String> matching(String prefixes) {
    List<String> names = new ArrayList<>();
    for (String prefix : prefixes.split(",", -1)) {
      if (!names.addAll(Scenarios.names().stream().filter(n -> n.startsWith(prefix)).toList())) {
        throw new IllegalArgumentException("No scenario's name starts with " + prefix);
      }
    }
    return names;
  }

  private static int positive(String option, Iterator<String> rest) {
    long number = number(option, rest);
    if (number < 1 || number > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(option + " needs a positive int, but got " + number);
    }
    return (int) number;
  }

  private static long number(String option, Iterator<String> rest) {
    String value = value(option, rest);
    try {
      return Long.parseLong(value);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(option + " needs a whole number, but got " + value, e);
    }
  }

  private static String value(String option, Iterator<String> rest) {
    if (!rest.hasNext()) {
      throw new IllegalArgumentException(option + " needs a value");
    }
    return rest.next();
  }
}
