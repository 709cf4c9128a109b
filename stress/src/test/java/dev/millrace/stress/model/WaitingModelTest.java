package dev.millrace.stress.model;

import static dev.millrace.stress.model.Models.expect;
import static dev.millrace.stress.model.Models.explore;
import static dev.millrace.stress.model.Models.together;

import dev.millrace.queue.WorkQueue;
import dev.millrace.stress.Queues;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Threads that wait in a queue without a time-out, so that a lost wake-up is a hang. Timed waits
 * are left to jcstress, since time stands still under Lincheck.
 */
@Timeout(1_800)
class WaitingModelTest {
  @Test
  void offerWakesConsumerFallingAsleep() {
    explore(
        () -> {
          WorkQueue<Integer> queue = Queues.fifo(1);
          together(() -> expect(queue.take() == 1, "it gets the element"), () -> queue.add(1));
        });
  }

  @Test
  void lastSearcherWakesItsSuccessor() {
    explore(
        () -> {
          WorkQueue<Integer> queue = Queues.fifo(2);
          together(queue::take, queue::take, () -> Collections.addAll(queue, 1, 2));
          expect(queue.isEmpty(), "each took one");
        });
  }

  @Test
  void pollAdmitsProducerFallingAsleep() {
    explore(
        () -> {
          WorkQueue<Integer> queue = Queues.fifo(1);
          queue.add(1);
          together(() -> queue.put(2), () -> expect(queue.poll() == 1, "the first leaves first"));
          expect(queue.poll() == 2, "the second is in");
        });
  }

  @Test
  void raisedCapacityAdmitsProducerFallingAsleep() {
    explore(
        () -> {
          WorkQueue<Integer> queue = Queues.fifo(0);
          together(() -> queue.put(1), () -> queue.setCapacity(1));
          expect(queue.poll() == 1, "the element is in");
        });
  }

  @Test
  void waitingProducerMeetsWaitingConsumer() {
    explore(
        () -> {
          WorkQueue<Integer> queue = Queues.fifo(0);
          together(() -> queue.put(1), () -> expect(queue.take() == 1, "it gets the element"));
        });
  }
}
