package dev.millrace.monitor.internal.inspection;

import static java.util.stream.Collectors.joining;

import dev.millrace.monitor.internal.support.Text;
import dev.millrace.stats.KindStats;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The kind, lane or task that an alarm is put down to. Each text is empty or begins with a space.
 *
 * @param kind the name of the kind or lane, if it is one
 * @param text what follows the measurement, in a reason and in a notice
 * @param detail what follows that in a notice
 */
public record Culprit(@Nullable String kind, String text, String detail) {
  public static final Culprit NONE = new Culprit(null, "", "");

  private static final int MAX_LISTED = 3;
  private static final int MAX_FRAMES = 2;

  public static Culprit ofTask(String name) {
    return new Culprit(null, " It is " + name + ".", "");
  }

  /** Names a kind, in a sentence that goes on with what it does, such as "has 3 threads". */
  static Culprit of(KindStats kind, String does) {
    String site =
        SubmitSite.frames(kind.submitter()).stream()
            .limit(MAX_FRAMES)
            .map(Text::frame)
            .collect(joining(", called from "));
    return new Culprit(
        kind.name(),
        " The %s %s %s.".formatted(kind.isLane() ? "lane" : "kind", quoted(kind.name()), does),
        site.isEmpty() ? "" : " It is submitted at " + site + ".");
  }

  /** Names a kind with its threads and its queue. */
  static Culprit withQueue(KindStats kind) {
    return of(
        kind,
        "has %s and %s queued"
            .formatted(Text.count(kind.running(), "thread"), Text.count(kind.queued(), "task")));
  }

  /** Describes kinds that the measurement has named already. */
  public static Culprit ofListed(List<KindStats> kinds) {
    return new Culprit(
        kinds.isEmpty() ? null : kinds.get(0).name(),
        "",
        kinds.stream()
            .limit(MAX_LISTED)
            .map(kind -> withQueue(kind).inNotice())
            .collect(joining()));
  }

  public String inNotice() {
    return text + detail;
  }

  /** Returns the first few names, and how many more there are. */
  public static String names(List<KindStats> kinds) {
    String first =
        kinds.stream().limit(MAX_LISTED).map(kind -> quoted(kind.name())).collect(joining(", "));
    int more = kinds.size() - MAX_LISTED;
    return more > 0 ? first + " and " + more + " more" : first;
  }

  public static String quoted(String name) {
    return '"' + Text.line(name) + '"';
  }
}
