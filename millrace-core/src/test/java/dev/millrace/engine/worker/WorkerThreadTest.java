package dev.millrace.engine.worker;

import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class WorkerThreadTest {
  /** Only an interrupt needs a dispatcher. */
  private final WorkerThread worker = new WorkerThread(null);

  @Test
  void threadThatEndsWithoutEnteringDiedAtItsStart() throws Exception {
    Thread thread = new Thread(() -> {});
    worker.start(thread);
    thread.join();

    assertThat(worker.diedAtStart()).isTrue();
  }

  @Test
  void replacementThatFailsToStartLeavesTheDeadThreadToBeFoundAgain() throws Exception {
    Thread dead = new Thread(() -> {});
    worker.start(dead);
    dead.join();
    Thread unstartable =
        new Thread() {
          @Override
          public synchronized void start() {
            throw new IllegalStateException();
          }
        };

    assertThatThrownBy(() -> worker.start(unstartable)).isInstanceOf(IllegalStateException.class);

    assertThat(worker.diedAtStart()).isTrue();
  }

  @Test
  void threadThatEntersAndEndsDuringTheLookDidNot() {
    CountDownLatch lookedAt = new CountDownLatch(1);
    worker.start(
        new Thread() {
          @Override
          public void run() {
            await(lookedAt);
            worker.enter();
          }

          @Override
          public State getState() {
            if (isAlive()) {
              lookedAt.countDown();
              eventually(() -> super.getState() == State.TERMINATED);
            }
            return super.getState();
          }
        });

    assertThat(worker.diedAtStart()).isFalse();
    assertThat(lookedAt.getCount()).isZero();
  }
}
