package dev.millrace.stress.search.round;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What the instrumented core calls. */
public final class Hooks {
  /** The threads that the core has started. Each round prunes those that have ended. */
  static final Set<Thread> STARTED = ConcurrentHashMap.newKeySet();

  private static final ThreadLocal<String> LAST_POINT = new ThreadLocal<>();

  /** Null between rounds. Written by the thread that runs the scenario. */
  static volatile Holds holds;

  private Hooks() {}

  /** The calling thread is about to touch shared state. */
  public static void reached(String point) {
    String last = LAST_POINT.get();
    LAST_POINT.set(point);
    Holds current = holds;
    if (current != null) {
      current.pass(new Step(last == null ? "the thread's start" : last, point));
    }
  }

  /** The calling thread is about to start another. */
  public static void starting(Thread thread) {
    STARTED.add(thread);
  }

  /** Returns whether the calling thread has run this job's copy of the core. */
  static boolean hasSeenCurrentThread() {
    return LAST_POINT.get() != null;
  }
}
