package dev.millrace.testing;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.Collection;

/** Stack traces for failure messages. */
final class Stacks {
  private Stacks() {}

  static String of(Collection<Thread> threads) {
    return threads.stream().map(Stacks::of).collect(joining("\n"));
  }

  static String of(Thread thread) {
    return Arrays.stream(thread.getStackTrace())
        .map(frame -> "    at " + frame + "\n")
        .collect(joining("", "\"" + thread.getName() + "\" " + thread.getState() + "\n", ""));
  }
}
