package dev.millrace.bench.service;

import java.util.ArrayList;
import java.util.List;

/**
 * What Millrace must achieve on a load.
 *
 * @param percent how many of the scored tasks must start on time; 0 if waits are not judged
 * @param waitMillis the longest wait that is on time
 * @param threads the most threads at any time
 */
record Target(int percent, int waitMillis, int threads) {
  private static final int ANY = Integer.MAX_VALUE;

  static Target startWithin(int percent, int waitMillis) {
    return new Target(percent, waitMillis, ANY);
  }

  static Target threadsAtMost(int threads) {
    return new Target(0, ANY, threads);
  }

  boolean judgesWaits() {
    return percent > 0;
  }

  boolean isMetBy(Score score) {
    return score.percentOnTime() >= percent && score.peakThreads() <= threads;
  }

  String describe() {
    List<String> parts = new ArrayList<>();
    if (judgesWaits()) {
      parts.add("%s within %d ms".formatted(percent == 100 ? "all" : percent + "%", waitMillis));
    }
    if (threads != ANY) {
      parts.add("threads ≤ " + threads);
    }
    return String.join(", ", parts);
  }
}
