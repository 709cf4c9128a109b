package dev.millrace.engine.worker;

import dev.millrace.engine.lane.LaneTask;
import dev.millrace.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Holds a worker's running entry. Only that worker writes it; other threads may read a stale value.
 *
 * <p>It is reallocated at least every 4,096 tasks, so that it stays in the young generation.
 * Storing a new task in an old object, such as the worker, costs a full fence in G1's write
 * barrier.
 */
final class CurrentTask {
  private static final VarHandle ENTRY =
      Fields.handle(MethodHandles.lookup(), "entry", Runnable.class);
  private static final VarHandle SCOPE =
      Fields.handle(MethodHandles.lookup(), "scope", Worker.TaskScope.class);

  @SuppressWarnings("unused") // Through ENTRY.
  private @Nullable Runnable entry;

  /** Null until the task submits to its pool or waits for it. */
  private volatile Worker.@Nullable TaskScope scope;

  /** The lane's task whose permit the worker holds. Written under the lanes' lock. */
  @Nullable LaneTask permit;

  CurrentTask(@Nullable Runnable entry, @Nullable LaneTask permit) {
    this.entry = entry;
    this.permit = permit;
  }

  void setEntry(@Nullable Runnable next) {
    ENTRY.setOpaque(this, next);
  }

  @Nullable Runnable entry() {
    return (Runnable) ENTRY.getOpaque(this);
  }

  /** No fence: other threads act on a scope only once its task has announced a wait or parked. */
  void setScope(Worker.@Nullable TaskScope next) {
    SCOPE.setOpaque(this, next);
  }

  Worker.@Nullable TaskScope scope() {
    return scope;
  }
}
