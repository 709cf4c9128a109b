package dev.millrace.stress.search.round;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;

/** Describes a failed round. */
final class Report {
  private static final int MAX_TASKS = 40;

  private Report() {}

  static String of(String violation, Holds holds, Ledger ledger, List<Thread> threads) {
    Hooks.holds = null;
    StringBuilder text = new StringBuilder("Violated: " + violation + "\nHeld:\n");
    holds.applied().forEach(hold -> text.append("  ").append(hold).append('\n'));
    if (ledger != null) {
      text.append("Pool: ").append(ledger).append("\nTasks:\n");
      ledger.tasks.stream()
          .limit(MAX_TASKS)
          .forEach(task -> text.append("  ").append(task.describe()).append('\n'));
    }
    text.append("Threads:");
    for (Thread thread : threads) {
      if (thread.isAlive()) {
        text.append("\n  \"").append(thread.getName()).append("\" ").append(thread.getState());
        for (StackTraceElement frame : thread.getStackTrace()) {
          text.append("\n      at ").append(frame);
        }
      }
    }
    return text.toString();
  }

  static String stackOf(Throwable thrown) {
    StringWriter text = new StringWriter();
    thrown.printStackTrace(new PrintWriter(text));
    return text.toString().strip();
  }
}
