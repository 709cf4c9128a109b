package dev.millrace.stress.model;

import static dev.millrace.stress.model.Models.checkLinearizable;
import static dev.millrace.stress.model.Models.expect;
import static dev.millrace.stress.model.Models.explore;
import static dev.millrace.stress.model.Models.together;

import dev.millrace.queue.WorkQueue;
import dev.millrace.stress.Queues;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The operations of a queue that do not wait.
 *
 * <p>Left out, since they promise no single instant: {@code size()} and {@code
 * remainingCapacity()}, which read two counters in turn; and the iterator, with {@code contains}
 * and the bulk operations, which are weakly consistent. Size and iterator are checked at rest.
 * {@code setCapacity} is left out because an offer in progress may still go by the old bound.
 */
@Timeout(1_800)
class QueueModelTest {
  private static final int CAPACITY = 2;

  @Test
  void fifoQueueIsLinearizable() {
    checkLinearizable(Fifo.class, FifoList.class);
  }

  @Test
  void priorityQueueIsLinearizable() {
    checkLinearizable(OddFirst.class, OddFirstList.class);
  }

  /** An offer that follows the sight of an empty queue cannot be told that it is full. */
  @Test
  void roomIsFreeOnceTheElementIsSeenToBeGone() {
    explore(
        () -> {
          WorkQueue<Integer> queue = Queues.fifo(1);
          queue.add(1);
          together(queue::poll, () -> expect(!queue.isEmpty() || queue.offer(2), "there is room"));
        });
  }

  @Test
  void removeFindsAValueThatIsNeverAbsent() {
    explore(
        () -> {
          WorkQueue<Integer> queue = Queues.fifo(2);
          queue.add(1);
          together(
              () -> expect(queue.remove(1), "one of the two is found"),
              () -> {
                queue.add(1);
                queue.poll();
              });
        });
  }

  /**
   * Two of the operations offer, so that a short scenario finds the queue full as well as empty.
   */
  @Param(name = "element", gen = IntGen.class, conf = "1:3")
  public abstract static class Operations {
    private final WorkQueue<Integer> queue;

    Operations(WorkQueue<Integer> queue) {
      this.queue = queue;
    }

    @Operation
    public boolean offer(@Param(name = "element") int element) {
      return queue.offer(element);
    }

    @Operation
    public boolean offerTwo() {
      return queue.offer(2);
    }

    @Operation
    public Integer poll() {
      return queue.poll();
    }

    @Operation
    public Integer peek() {
      return queue.peek();
    }

    @Operation
    public boolean remove(@Param(name = "element") int element) {
      return queue.remove(element);
    }

    @Validate
    public void sizeAgreesWithIterator() {
      expect(queue.size() == queue.toArray().length, "the size is exact at rest");
    }
  }

  public static final class Fifo extends Operations {
    public Fifo() {
      super(Queues.fifo(CAPACITY));
    }
  }

  public static final class OddFirst extends Operations {
    public OddFirst() {
      super(Queues.oddFirst(CAPACITY));
    }
  }

  public static class FifoList {
    final List<Integer> elements = new ArrayList<>();

    public boolean offerTwo() {
      return offer(2);
    }

    public boolean offer(int element) {
      return elements.size() < CAPACITY && elements.add(element);
    }

    public Integer poll() {
      return elements.isEmpty() ? null : elements.remove(0);
    }

    public Integer peek() {
      return elements.isEmpty() ? null : elements.get(0);
    }

    public boolean remove(int element) {
      return elements.remove(Integer.valueOf(element));
    }
  }

  public static final class OddFirstList extends FifoList {
    @Override
    public boolean offer(int element) {
      boolean added = super.offer(element);
      elements.sort(Comparator.comparing(queued -> queued % 2 == 0));
      return added;
    }
  }
}
