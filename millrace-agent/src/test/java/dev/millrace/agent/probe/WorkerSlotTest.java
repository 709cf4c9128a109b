package dev.millrace.agent.probe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.agent.AgentJvm;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class WorkerSlotTest {
  private static final UnwrappedTask TASK = new UnwrappedTask("task", null);

  @Test
  void runThatHasEndedIsNotInterruptedThoughTheSameTaskRunsAgain() {
    WorkerSlot slot = WorkerSlot.ofCurrentThread(null, null);
    slot.start(TASK);
    WorkerSlot.Run first = slot.running(0);
    slot.end();
    assertThat(slot.running(0)).isNull();
    slot.start(TASK);

    assertThat(slot.interrupt(first)).isFalse();
    assertThat(Thread.interrupted()).isFalse();
    assertThat(slot.running(0).id()).isNotEqualTo(first.id());
  }

  @Test
  void runDoesNotEndUntilItsInterruptIsDelivered() throws Exception {
    CompletableFuture<WorkerSlot> slot = new CompletableFuture<>();
    Semaphore finish = new Semaphore(0);
    CompletableFuture<Boolean> interruptedAtEnd = new CompletableFuture<>();
    Runnable body =
        () -> {
          WorkerSlot own = WorkerSlot.ofCurrentThread(null, null);
          own.start(TASK);
          slot.complete(own);
          finish.acquireUninterruptibly();
          own.end();
          interruptedAtEnd.complete(Thread.interrupted());
        };
    Thread worker =
        new Thread(body) {
          /** The task ends between the interrupter's check and its interrupt. */
          @Override
          public void interrupt() {
            finish.release();
            AgentJvm.await().until(() -> getState() == State.BLOCKED || interruptedAtEnd.isDone());
            super.interrupt();
          }
        };
    worker.start();

    assertThat(slot.get().interrupt(slot.get().running(0))).isTrue();
    assertThat(interruptedAtEnd.get()).isTrue();
    worker.join();
    assertThat(slot.get().running(0)).isNull();
  }
}
