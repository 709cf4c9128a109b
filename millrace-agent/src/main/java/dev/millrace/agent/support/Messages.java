package dev.millrace.agent.support;

import dev.millrace.internal.support.Text;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Writes the agent's own messages to standard error. A logger would start the application's logging
 * before its {@code main} has configured that.
 */
public final class Messages {
  private static final AtomicBoolean FAILED = new AtomicBoolean();

  private Messages() {}

  public static void print(String line) {
    System.err.println("[millrace-agent] " + line);
  }

  /** Reports the first failure of the agent's own code. Short memory or stack is not one. */
  public static void failed(Throwable failure) {
    if (!(failure instanceof VirtualMachineError) && FAILED.compareAndSet(false, true)) {
      print(
          "A measurement failed, so statistics may be wrong. This is said once: "
              + Text.oneLine(failure));
    }
  }
}
