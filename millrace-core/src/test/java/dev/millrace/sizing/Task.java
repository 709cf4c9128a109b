package dev.millrace.sizing;

import java.util.function.Consumer;

/** One step of a simulated task: the thread that it runs on, and what follows when it ends. */
record Task(Worker worker, Consumer<Boolean> next) {
  static final class Worker {
    /** When a sample first saw its task running. */
    double firstSeen = Double.NaN;
  }

  void end(boolean succeeded) {
    next.accept(succeeded);
  }

  Task endingWith(Consumer<Boolean> instead) {
    return new Task(worker, instead);
  }
}
