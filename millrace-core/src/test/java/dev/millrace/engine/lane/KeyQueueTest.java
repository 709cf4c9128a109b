package dev.millrace.engine.lane;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.testing.Internals;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyQueueTest {
  private final KeyQueue queue = new KeyQueue("key", 0, 1);
  private final List<LaneTask> expected = new ArrayList<>();
  private LaneQueue lane;

  @BeforeEach
  void makeLane() {
    MillraceExecutor pool = Pools.fixed(uniqueName(), 1);
    lane = Internals.find(pool.lane("lane"), LaneQueue.class);
    pool.shutdown();
    eventually(pool::isTerminated);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, Integer.MAX_VALUE - 100, -100})
  void behavesAsAListAlsoWherePositionsWrapAround(int start) throws Exception {
    field("head").set(queue, start);
    field("tail").set(queue, start);
    Random random = new Random(start);
    List<LaneTask> removed = new ArrayList<>();

    for (int step = 0; step < 2_000; step++) {
      boolean growing = step / 250 % 2 == 0;
      if (expected.isEmpty() || random.nextInt(10) < (growing ? 8 : 2)) {
        add();
      } else {
        removed.add(remove(random.nextBoolean() ? 0 : random.nextInt(expected.size())));
      }

      assertThat(contents().equals(expected)).as("the order at step %d", step).isTrue();
      assertThat(queue.size).isEqualTo(expected.size());
      assertThat(expected.stream().allMatch(queue::contains)).isTrue();
      assertThat(removed.stream().anyMatch(queue::contains)).isFalse();
    }
  }

  @Test
  void tasksThatAreRemovedBehindAStuckOneTakeNoRoom() throws Exception {
    add();
    for (int i = 0; i < 10_000; i++) {
      add();
      remove(1);
    }

    assertThat(cells()).hasSizeLessThan(16);
  }

  @Test
  void cellsOfABurstAreGivenUp() throws Exception {
    for (int i = 0; i < 1_000; i++) {
      add();
    }
    while (expected.size() > 1) {
      remove(0);
    }
    add();
    assertThat(cells()).hasSizeLessThan(16);

    remove(0);
    remove(0);
    assertThat(cells()).isNull();
  }

  private void add() {
    LaneTask task = new LaneTask(lane, "key", new QueuedTask(() -> {}, null));
    queue.reserve();
    queue.add(task);
    expected.add(task);
  }

  private LaneTask remove(int index) {
    LaneTask task = expected.remove(index);
    queue.remove(task);
    return task;
  }

  private List<LaneTask> contents() {
    List<LaneTask> tasks = new ArrayList<>();
    for (LaneTask task = queue.first(); task != null; task = queue.after(task)) {
      tasks.add(task);
    }
    return tasks;
  }

  private Object[] cells() throws ReflectiveOperationException {
    return (Object[]) field("cells").get(queue);
  }

  private static Field field(String name) throws NoSuchFieldException {
    Field field = KeyQueue.class.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
