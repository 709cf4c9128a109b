package dev.millrace.testing;

import java.util.Arrays;
import java.util.List;

/** Finds the JVM's platform threads, without the pause that taking their stacks would cause. */
public final class Threads {
  private Threads() {}

  /** Returns the threads that are alive. */
  public static List<Thread> alive() {
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    for (int room = 256; ; room *= 2) {
      Thread[] threads = new Thread[room];
      int count = root.enumerate(threads);
      if (count < room) {
        return Arrays.asList(threads).subList(0, count);
      }
    }
  }

  /** Returns the live threads whose names start with the prefix. */
  public static List<Thread> named(String prefix) {
    return alive().stream().filter(thread -> thread.getName().startsWith(prefix)).toList();
  }
}
