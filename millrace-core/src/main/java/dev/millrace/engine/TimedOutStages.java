package dev.millrace.engine;

import dev.millrace.internal.support.HeapGuard;
import java.util.Deque;
import java.util.LinkedList;

/**
 * Completes the stages of tasks that the alarm thread has ended, on helper threads.
 *
 * <p>They go in order while the helpers keep up, and otherwise newest first. A callback that blocks
 * a helper is often waiting for a later time-out. In order, that would be reached only with a
 * thread for every callback ahead of it.
 */
final class TimedOutStages {
  private static final long LATE_NANOS = Housekeeper.TICK_NANOS;

  private record Completion(long since, Runnable action) {}

  private final Engine engine;

  /** Each is added before the post that takes one, so no post finds it empty. Guarded by itself. */
  @SuppressWarnings("JdkObsolete") // No other deque is left whole by running out of memory.
  private final Deque<Completion> pending = new LinkedList<>();

  TimedOutStages(Engine engine) {
    this.engine = engine;
  }

  /**
   * Runs the action that completes a stage. Even one without callbacks is not completed here, since
   * a callback can be attached at any moment; but it does not queue behind those that have some.
   */
  void complete(PoolStage<?> stage, Runnable action) {
    if (!stage.hasCallbacks()) {
      engine.offAlarmThread(engine.errands, action);
      return;
    }
    Runnable post = this::completeOne; // Allocated first, so that no entry is left without one.
    synchronized (pending) {
      pending.add(new Completion(System.nanoTime(), action));
    }
    engine.offAlarmThread(engine.callbacks, post);
  }

  private void completeOne() {
    Runnable action;
    synchronized (pending) {
      boolean late = System.nanoTime() - pending.getFirst().since() > LATE_NANOS;
      action = (late ? pending.removeLast() : pending.removeFirst()).action();
    }
    while (true) {
      try {
        action.run();
        return;
      } catch (Error failure) {
        HeapGuard.pauseOrThrow(failure); // A second call of this method would take another entry.
      }
    }
  }
}
