package dev.millrace.internal.wait;

import static dev.millrace.testing.Await.PATIENCE;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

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

  @Test
  void lockWhoseReleaseWasSkippedIsTakenOver() {
    BackoffLock lock = new BackoffLock();
    synchronized (lock) {
      lock.lockInMonitor();
    }

    assertTimeoutPreemptively(PATIENCE, lock::lock);
  }

  @Test
  void lockIsNotTakenOverFromAHolderInTheMonitor() throws InterruptedException {
    BackoffLock lock = new BackoffLock();
    Thread contender = new Thread(lock::lock);
    synchronized (lock) {
      lock.lockInMonitor();
      contender.start();

      eventually("the contender blocks", () -> contender.getState() == Thread.State.BLOCKED);
      lock.held = 0;
    }
    contender.join();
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
