package dev.millrace.stress.model;

import static dev.millrace.stress.model.Models.expect;
import static dev.millrace.stress.model.Models.explore;
import static dev.millrace.stress.model.Models.together;

import dev.millrace.queue.WorkQueue;
import dev.millrace.stress.Queues;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Threads that meet where the segments of a FIFO queue, two slots each, join or are unlinked. */
@Timeout(1_800)
class SegmentModelTest {
  @Test
  void segmentIsUnlinkedAsTheHeadArrives() {
    explore(
        () -> {
          WorkQueue<Integer> queue = queueOf(1, 2, 3, 4, 5);
          queue.poll();
          queue.poll();
          queue.remove(3);
          boolean[] removed = new boolean[1];
          int[] taken = new int[1];
          // Unlike poll(), take() moves the head without the lock that removals hold.
          together(() -> taken[0] = queue.take(), () -> removed[0] = queue.remove(4));
          expect(taken[0] == (removed[0] ? 5 : 4), "4 is either removed or taken");
          expectContents(queue, removed[0] ? List.of() : List.of(5));
        });
  }

  @Test
  void lastSegmentIsUnlinkedAsTheTailMovesOn() {
    explore(
        () -> {
          WorkQueue<Integer> queue = queueOf(1, 2, 3, 4);
          queue.remove(3);
          together(() -> expect(queue.remove(4), "4 is found"), () -> queue.add(5));
          expectContents(queue, List.of(1, 2, 5));
        });
  }

  @Test
  void neighbouringSegmentsAreUnlinkedTogether() {
    explore(
        () -> {
          WorkQueue<Integer> queue = queueOf(1, 2, 3, 4, 5, 6, 7);
          queue.remove(3);
          queue.remove(6);
          together(
              () -> expect(queue.remove(4), "4 is found"),
              () -> expect(queue.remove(5), "5 is found"));
          expectContents(queue, List.of(1, 2, 7));
        });
  }

  @Test
  void twoTakersCrossASegmentBoundary() {
    explore(
        () -> {
          WorkQueue<Integer> queue = queueOf(1, 2, 3, 4);
          queue.poll();
          int[] taken = new int[2];
          together(() -> taken[0] = queue.take(), () -> taken[1] = queue.take());
          expect(taken[0] + taken[1] == 5, "one gets 2 and the other 3");
          expectContents(queue, List.of(4));
        });
  }

  private static WorkQueue<Integer> queueOf(Integer... elements) {
    WorkQueue<Integer> queue = Queues.fifo(10);
    Collections.addAll(queue, elements);
    return queue;
  }

  private static void expectContents(WorkQueue<Integer> queue, List<Integer> expected) {
    expect(queue.size() == expected.size(), "the size is exact at rest");
    for (Integer element : expected) {
      expect(element.equals(queue.poll()), "the rest leave in order");
    }
    expect(queue.poll() == null, "nothing else is left");
  }
}
