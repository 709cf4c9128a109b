package dev.millrace.spring.internal.naming;

import dev.millrace.spi.CurrentTask;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.concurrent.Callable;

/** Wraps a task whose failure goes to a scheduler's {@code ErrorHandler}, so that it is counted. */
public final class HandledTask {
  private HandledTask() {}

  /** Returns a task that does the same, and has the same {@code toString}. */
  public static Runnable of(Runnable task) {
    return new Runnable() {
      @Override
      public void run() {
        HandledTask.run(task);
      }

      @Override
      public String toString() {
        return task.toString();
      }
    };
  }

  /** Returns a task that does the same, and has the same {@code toString}. */
  public static <T> Callable<T> of(Callable<T> task) {
    return new Callable<>() {
      @Override
      public T call() throws Exception {
        try {
          return task.call();
        } catch (Throwable thrown) {
          failed(thrown);
          throw thrown;
        }
      }

      @Override
      public String toString() {
        return task.toString();
      }
    };
  }

  static void run(Runnable task) {
    try {
      task.run();
    } catch (Throwable thrown) {
      failed(thrown);
      throw thrown;
    }
  }

  /** A checked exception counts as itself, which is also what the handler gets. */
  private static void failed(Throwable thrown) {
    Throwable checked = thrown instanceof UndeclaredThrowableException ? thrown.getCause() : null;
    CurrentTask.failedAndLogged(checked == null ? thrown : checked);
  }
}
