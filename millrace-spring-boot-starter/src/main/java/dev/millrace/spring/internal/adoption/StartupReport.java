package dev.millrace.spring.internal.adoption;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The one message that says what became of each pool, and why. The monitor guards all fields. */
final class StartupReport {
  private final Set<String> adopted = new LinkedHashSet<>();
  private final Map<String, String> watched = new LinkedHashMap<>();
  private final Map<String, String> leftAlone = new LinkedHashMap<>();
  private final Set<String> pending = new LinkedHashSet<>();

  synchronized void adopted(String name) {
    adopted.add(name);
  }

  synchronized void watched(String name, String whyNotAdopted) {
    watched.put(name, whyNotAdopted);
  }

  synchronized void leftAlone(String name, String why) {
    leftAlone.put(name, why);
  }

  /** Notes a bean that has not been made, unless a pool of that name has. */
  synchronized void pending(String name) {
    if (!watched.containsKey(name) && !leftAlone.containsKey(name)) {
      pending.add(name);
    }
  }

  void log(List<String> onMillrace) {
    System.getLogger("dev.millrace").log(Level.INFO, text(onMillrace));
  }

  private synchronized String text(List<String> onMillrace) {
    List<String> lines = new ArrayList<>();
    addList(lines, "On Millrace", onMillrace.stream().filter(it -> !adopted.contains(it)).toList());
    addList(lines, "Adopted", List.copyOf(adopted));
    watched.forEach((name, why) -> lines.add("Watched: " + name + " (" + why + ")"));
    leftAlone.forEach((name, why) -> lines.add("Left alone: " + name + " (" + why + ")"));
    addList(lines, "Adopted or watched on first use", List.copyOf(pending));
    if (lines.isEmpty()) {
      return "Millrace has found no pool in this application.";
    }
    StringBuilder text = new StringBuilder("Millrace and this application's pools:");
    lines.forEach(line -> text.append("\n  ").append(line.replaceAll("\\R", " ")));
    return text.toString();
  }

  private static void addList(List<String> lines, String heading, List<String> names) {
    if (!names.isEmpty()) {
      lines.add(heading + ": " + String.join(", ", names));
    }
  }
}
