package dev.millrace.engine;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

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

  /** Each is added before the post that takes one, so no post finds it empty. */
  private final Deque<Completion> pending = new ConcurrentLinkedDeque<>();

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
    pending.add(new Completion(System.nanoTime(), action));
    engine.offAlarmThread(engine.callbacks, this::completeOne);
  }

  private void completeOne() {
    boolean late = System.nanoTime() - pending.getFirst().since() > LATE_NANOS;
    (late ? pending.removeLast() : pending.removeFirst()).action().run();
  }
}
