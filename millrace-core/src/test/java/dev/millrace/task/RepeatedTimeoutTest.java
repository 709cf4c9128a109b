package dev.millrace.task;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.ForkedJvm;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class RepeatedTimeoutTest {
  /** At 24 bytes each, a record of every wait would not fit in the heap. */
  private static final int WAITS = 300_000;

  @Test
  void timedWaitsLeaveNothingBehind() throws Exception {
    ForkedJvm jvm = ForkedJvm.run(Poller.class, List.of("-Xmx6m", "-XX:+UseSerialGC"));

    assertThat(jvm.outputOfSuccess()).contains(WAITS + " time-outs, then result");
  }

  static final class Poller {
    private Poller() {}

    public static void main(String[] arguments) throws Exception {
      TaskFuture<String> future = new TaskFuture<>(() -> "result");
      int timeouts = 0;
      for (int i = 0; i < WAITS; i++) {
        try {
          future.get(1, NANOSECONDS);
        } catch (TimeoutException expected) {
          timeouts++;
        }
      }
      future.run();
      System.out.println(timeouts + " time-outs, then " + future.get());
    }
  }
}
