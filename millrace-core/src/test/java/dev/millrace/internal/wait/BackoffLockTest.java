package dev.millrace.internal.wait;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.FullHeap;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class BackoffLockTest {
  @Test
  void firstContentionNeedsNoMemory() throws Exception {
    List<String> flags = List.of("-Xmx16m", "-XX:+UseSerialGC");

    assertThat(ForkedJvm.run(ContendOnFullHeap.class, flags).outputOfSuccess())
        .contains("acquired: true");
  }

  static final class ContendOnFullHeap {
    private static volatile Thread contender = Thread.currentThread();
    private static volatile boolean acquired;

    public static void main(String[] arguments) throws InterruptedException {
      BackoffLock lock = new BackoffLock();
      lock.lock();
      Thread.State parked = Thread.State.TIMED_WAITING;
      Runnable releaseOnceAwaited =
          () -> {
            while (contender.getState() != parked) {
              Thread.yield();
            }
            lock.held = 0;
          };
      new Thread(releaseOnceAwaited).start();

      FullHeap.hold(
          Duration.ZERO,
          () -> {
            contender = Thread.currentThread();
            lock.lock();
            acquired = true;
          });

      System.out.println("acquired: " + acquired);
    }
  }
}
