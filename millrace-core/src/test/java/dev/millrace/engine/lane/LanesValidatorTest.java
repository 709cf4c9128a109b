package dev.millrace.engine.lane;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.engine.EngineValidator;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.testing.Internals;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LanesValidatorTest {
  private final MillraceExecutor pool = Pools.fixed(uniqueName(), 1);
  private LaneQueue lane;

  @BeforeEach
  void terminate() {
    pool.keyed("keys").execute("key", () -> {});
    lane = Internals.find(pool.lane("keys"), LaneQueue.class);
    pool.shutdown();
    eventually(pool::isTerminated);
    EngineValidator.validate(pool);
  }

  private LaneTask newTask() {
    return new LaneTask(lane, null, new QueuedTask(() -> {}, null));
  }

  private void assertFinds(String invariant) {
    assertThatThrownBy(() -> EngineValidator.validate(pool)).hasMessageContaining(invariant);
  }

  @Test
  void findsAPermitThatWasNotReturned() {
    lane.acquire(newTask());

    assertFinds("every permit");
  }

  @Test
  void findsAKeyThatWasNotForgotten() {
    lane.keys.add(new KeyQueue("idle", 0, 1));

    assertFinds("an idle key");
  }

  @Test
  void findsABlockedTaskThatWasLeft() {
    lane.unkeyed.reserve();
    lane.lanes.append(newTask(), true);
    lane.lanes.publish();

    assertFinds("no submitter waits for room in a lane");
  }

  @Test
  void findsATaskThatNoCountIncludes() {
    lane.unkeyed.reserve();
    lane.unkeyed.add(newTask());
    lane.unkeyed.size--;

    assertFinds("a key counts the tasks in its list");
  }

  @Test
  void findsASumThatHasDrifted() {
    lane.queued++;

    assertFinds("a lane's queued tasks");
  }
}
