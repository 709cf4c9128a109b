package dev.millrace.spring.internal.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import dev.millrace.stats.RunningTask;
import dev.millrace.task.Named;
import java.time.Duration;
import java.util.List;

/**
 * A running task.
 *
 * @param task the name of its kind if it was given one, or else its class
 * @param stack its innermost frames, if they were asked for
 */
public record TaskReport(
    String task, String thread, Duration age, @JsonInclude(Include.NON_EMPTY) List<String> stack) {
  private static final int MAX_FRAMES = 40;

  /** Describes a task. */
  public static TaskReport of(RunningTask running) {
    return new TaskReport(
        nameOf(running.task()),
        running.thread(),
        running.age(),
        running.stack().stream().limit(MAX_FRAMES).map(StackTraceElement::toString).toList());
  }

  /** A user's {@code toString} may block on a lock that the task holds, or show its arguments. */
  private static String nameOf(Object task) {
    try {
      if (task instanceof Named named) {
        return named.kindName().strip();
      }
    } catch (RuntimeException unnamed) {
      // The class will do.
    }
    return task.getClass().getName().replaceFirst("(.*?)\\$\\$Lambda.*", "lambda in $1");
  }
}
