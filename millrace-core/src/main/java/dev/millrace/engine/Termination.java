package dev.millrace.engine;

import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.wait.Spinner;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Terminates a pool that has drained. If an error aborts this, a maintenance tick retries. */
final class Termination implements BooleanSupplier {
  /** Shared by all pools, since each terminates once and so could learn nothing from its spins. */
  private static final Spinner SPINNER = new Spinner();

  private final CountDownLatch terminated = new CountDownLatch(1);
  private final Engine engine;

  Termination(Engine engine) {
    this.engine = engine;
  }

  /** An idle pool terminates within microseconds of its shutdown, so the caller spins first. */
  boolean await(long nanos) throws InterruptedException {
    return engine.state.isTerminated()
        || (nanos > 0 && !engine.state.isRunning() && SPINNER.spinUntil(this))
        || terminated.await(nanos, TimeUnit.NANOSECONDS);
  }

  /** Returns whether the pool has terminated. Unlike a lambda, this needs no heap to link. */
  @Override
  public boolean getAsBoolean() {
    return terminated.getCount() == 0;
  }

  void terminateIfDrained() {
    try {
      if (tryStartTidying()) {
        tidy();
      }
    } catch (VirtualMachineError noHeapOrStack) {
      engine.maintenance.requestRetry();
    }
  }

  private boolean tryStartTidying() {
    while (true) {
      long word = engine.state.word();
      int state = RunState.stateOf(word);
      if (state != RunState.STOP && (state != RunState.SHUTDOWN || !engine.queue.isEmpty())) {
        return false;
      }
      if (RunState.workersOf(word) > 0 && !engine.registry.anyWaiting()) {
        return false;
      }
      StackGuard.checkForSlowPath();
      if (RunState.workersOf(word) > 0) {
        engine.registry.wakeIdle(1); // Each worker that exits wakes the next.
        return false;
      }
      if (engine.guard.isHeld()) {
        return false;
      }
      if (engine.helpers.deadlines.isCurrentThread()) {
        // terminated() is user code, which must not run on the deadline thread. A posted task holds
        // the guard, so the helper thread that runs it will terminate the pool.
        engine.helpers.reports.post(() -> {});
        return false;
      }
      if (engine.state.tryStartTidying(word)) {
        return true;
      }
    }
  }

  /** Only one thread ever gets here, so the pool must reach TERMINATED whatever is thrown. */
  private void tidy() {
    try {
      assert engine.state.state() == RunState.TIDYING && engine.state.workers() == 0;
      if (mayBeShortOfHeap()) {
        HeapGuard.awaitMemory();
      }
      try {
        engine.guard.enter();
        engine.failures.unread.report(true);
      } finally {
        callTerminatedHook();
        engine.events.observers.close();
        engine.log.flushAtTermination();
      }
    } finally {
      engine.state.advanceTo(RunState.TERMINATED);
      engine.guard.leave();
      engine.hooks.holdWeakly(); // A retained future must not keep the pool reachable.
      terminated.countDown();
      engine.workers.close();
      engine.nestedWaits.stopIdleSpares();
      LaneRegistry lanes = engine.laneRegistry();
      if (lanes != null) {
        lanes.close();
      }
      engine.helpers.close();
      engine.sizer.close();
      engine.maintenance.stopIfIdle(true);
    }
  }

  /** A cheap test that lets nearly every pool skip the heap probe, which allocates 64 KB. */
  private static boolean mayBeShortOfHeap() {
    Runtime runtime = Runtime.getRuntime();
    return runtime.totalMemory() - runtime.freeMemory() > runtime.maxMemory() / 2;
  }

  private void callTerminatedHook() {
    try {
      if (engine.hooks.isSubclassed()) {
        engine.hooks.terminated();
      }
    } catch (Throwable failure) {
      engine.events.userCodeThrew("terminated()", failure);
    }
  }
}
