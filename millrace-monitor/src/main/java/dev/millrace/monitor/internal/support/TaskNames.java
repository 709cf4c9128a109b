package dev.millrace.monitor.internal.support;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rewrites what the JDK prints for a task, so that it says whose task it is and no more. */
final class TaskNames {
  /** Room for several wrappers around a line, and a bound on the work of the patterns. */
  private static final int MAX_INPUT = 2_000;

  /** A future or an adapter of the JDK's, or a subclass, around the task that it runs. */
  private static final Pattern WRAPPER =
      Pattern.compile(
          "[\\w.$]++@\\p{XDigit}++\\[(?:Not completed, task|Wrapped task) = (.*?)]?",
          Pattern.DOTALL);

  /** {@code Object.toString}, or a future that no longer shows its task. */
  private static final Pattern IDENTITY =
      Pattern.compile(
          "([\\w$/]++(?:\\.[\\w$/]++)*+)@\\p{XDigit}++(?:\\[(?:Not completed|Completed|Cancelled).*)?",
          Pattern.DOTALL);

  /** A lambda in the text of a wrapper of somebody else's. */
  private static final Pattern LAMBDA =
      Pattern.compile("(?<![\\w.$])([\\w.$]+?)\\$\\$Lambda[\\w$/]*+@\\p{XDigit}++");

  private static final String STAGE = "java.util.concurrent.CompletableFuture$";

  private TaskNames() {}

  /** Names a task after its class, without the serial number and address of a lambda. */
  static String ofClass(String name) {
    int lambda = name.indexOf("$$Lambda");
    if (lambda >= 0) {
      return "lambda in " + name.substring(0, lambda);
    }
    return switch (name) {
      case STAGE + "AsyncSupply" -> "a task of CompletableFuture.supplyAsync";
      case STAGE + "AsyncRun" -> "a task of CompletableFuture.runAsync";
      default -> name.startsWith(STAGE) ? "a stage of a CompletableFuture" : name;
    };
  }

  /** Returns one line from the result of a task's {@code toString}. */
  static String ofText(String printed, String className) {
    String text = Text.clip(printed, MAX_INPUT);
    boolean unwrapped = false;
    for (Matcher outer = WRAPPER.matcher(text); outer.matches(); outer = WRAPPER.matcher(text)) {
      text = outer.group(1);
      unwrapped = true;
    }
    Matcher identity = IDENTITY.matcher(text);
    // A name of the user's, such as "sync@2024", can look like a class and a hash code.
    if (identity.matches()
        && (identity.group(1).equals(className)
            || (unwrapped && identity.group(1).contains(".")))) {
      return Text.line(ofClass(identity.group(1)));
    }
    return Text.line(LAMBDA.matcher(text).replaceAll("lambda in $1"));
  }
}
