package dev.millrace.monitor.internal.alarm;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.stats.KindStats;
import java.util.List;
import java.util.regex.Pattern;

/** Finds and describes the kinds of task that a notice names. */
final class Kinds {
  static final int MAX_LISTED = 3;

  private static final int MAX_FRAMES = 2;

  /**
   * Frames that only pass a task on: the JDK's, those of common executors, and generated proxies.
   */
  private static final Pattern PLUMBING =
      Pattern.compile(
          "^(java|jdk|org\\.springframework|com\\.google\\.common|io\\.micrometer"
              + "|dev\\.millrace\\.spring\\.internal)\\.|\\$\\$");

  private Kinds() {}

  /** Returns the kinds that have tasks queued, those with most first. It scans the queue. */
  static List<KindStats> queued(ManagedPool pool) {
    return pool.kinds().stream()
        .filter(kind -> kind.queued() > 0)
        .sorted(comparingInt(KindStats::queued).reversed())
        .toList();
  }

  /** Describes the kind that has most tasks queued, if any has. It scans the queue. */
  static String mostQueued(RegisteredPool pool) {
    try {
      return pool instanceof ManagedPool own
          ? queued(own).stream().findFirst().map(Kinds::describe).orElse("")
          : "";
    } catch (RuntimeException fromQueue) {
      return ""; // Some queues cannot list their tasks, and the notice must still be sent.
    }
  }

  /** Returns the first few names, and how many more there are. */
  static String names(List<KindStats> kinds) {
    String first =
        kinds.stream().limit(MAX_LISTED).map(kind -> quoted(kind.name())).collect(joining(", "));
    int more = kinds.size() - MAX_LISTED;
    return more > 0 ? first + " and " + more + " more" : first;
  }

  /** Returns a sentence to append: the kind's threads and queue, and where it is submitted. */
  static String describe(KindStats kind) {
    String site =
        kind.submitter().stream()
            .filter(frame -> !PLUMBING.matcher(frame.getClassName()).find())
            .limit(MAX_FRAMES)
            .map(Text::frame)
            .collect(joining(", called from "));
    return " The %s %s has %s and %s queued%s."
        .formatted(
            kind.isLane() ? "lane" : "kind",
            quoted(kind.name()),
            Text.count(kind.running(), "thread"),
            Text.count(kind.queued(), "task"),
            site.isEmpty() ? "" : ", and is submitted at " + site);
  }

  static String quoted(String name) {
    return '"' + Text.line(name) + '"';
  }
}
