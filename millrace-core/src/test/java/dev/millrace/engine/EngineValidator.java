package dev.millrace.engine;

import static dev.millrace.testing.Internals.check;

import dev.millrace.ManagedPool;
import dev.millrace.engine.config.PoolTraits.QueueKind;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LanesValidator;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.queue.Channel;
import dev.millrace.internal.queue.ChannelValidator;
import dev.millrace.testing.Internals;

/** Checks what must hold of a pool once it has terminated and its threads have ended. */
public final class EngineValidator {
  private EngineValidator() {}

  public static void validate(ManagedPool pool) {
    Engine engine = Internals.find(pool, Engine.class);
    if (!engine.state.isTerminated()) {
      return; // A subclass has forwarded the shutdown to another pool.
    }
    long word = engine.state.word();
    check(RunState.workersOf(word) == 0, "no worker is counted");
    check(RunState.settledOf(word) == 0, "no worker is in transit");
    check(!engine.registry.any(worker -> true), "no worker is registered");
    check(!engine.guard.isHeld(), "every hold has been released");
    if (engine.queue.lanes() != null) {
      LanesValidator.validateTerminated(Internals.find(engine.queue, LaneRegistry.class));
    }
    check(engine.queue.waitingSubmitters() == 0, "no submitter waits for room");
    if (engine.traits.queueKind() == QueueKind.WORK_QUEUE) {
      check(engine.queue.backlog() == engine.queue.size(), "no worker is marked idle");
      ChannelValidator.validate(Internals.find(engine.queue, Channel.class));
    }
  }
}
