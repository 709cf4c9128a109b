package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.millrace.testing.Await;
import dev.millrace.testing.LogCapture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** Takes a JDK pool and ours through the same steps, and fails at the first difference. */
final class Comparison {
  private static final Duration WHILE_SHRINKING = Duration.ofMillis(100);
  private static final long POLL_NANOS = 20_000;

  /** Cut short once a difference is certain, since shrinking runs into it many times more. */
  private Duration patience = Await.PATIENCE;

  @SuppressWarnings(
      "try") // The capture is only there to keep the planned failures off the console.
  void run(
      Function<Subject, ThreadPoolExecutor> jdkPool,
      Function<Subject, ThreadPoolExecutor> ourPool,
      List<Step> steps) {
    try (LogCapture quiet = LogCapture.open()) {
      assertTimeoutPreemptively(
          Await.PATIENCE.multipliedBy(3),
          () -> run(new Subject(true, jdkPool), new Subject(false, ourPool), steps));
    }
  }

  private void run(Subject jdk, Subject ours, List<Step> steps) {
    List<Step> taken = new ArrayList<>();
    try {
      for (Step step : steps) {
        take(step, jdk, ours, taken);
      }
      take(Steps.SHUTDOWN_NOW, jdk, ours, taken);
      assertThat(ours.pool.isTerminated()).as("terminated after %s", taken).isTrue();
    } finally {
      jdk.abandon();
      ours.abandon();
    }
  }

  private void take(Step step, Subject jdk, Subject ours, List<Step> taken) {
    taken.add(step);
    Object expected = jdk.take(step);
    assertThat(ours.take(step)).as("the answer to the last of %s", taken).isEqualTo(expected);

    long start = System.nanoTime();
    while (!(jdk.isSettled() && ours.isSettled() && jdk.observe().equals(ours.observe()))) {
      if (System.nanoTime() - start > patience.toNanos()) {
        patience = WHILE_SHRINKING;
        throw new AssertionError("After " + taken + differences(jdk, ours));
      }
      LockSupport.parkNanos(POLL_NANOS);
    }
  }

  private static String differences(Subject jdk, Subject ours) {
    StringBuilder text = new StringBuilder();
    if (!jdk.isSettled() || !ours.isSettled()) {
      text.append("\nnot settled:\n  JDK  %s\n  ours %s".formatted(jdk.workers, ours.workers));
    }
    Map<String, Object> actual = ours.observe();
    jdk.observe()
        .forEach(
            (what, expected) -> {
              if (!expected.equals(actual.get(what))) {
                text.append(
                    "\n%s:\n  JDK  %s\n  ours %s".formatted(what, expected, actual.get(what)));
              }
            });
    return text.toString();
  }
}
