package dev.millrace.engine;

import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Worker;
import dev.millrace.engine.worker.WorkerThread;
import dev.millrace.internal.timer.Advancer;
import dev.millrace.internal.timer.Advancer.Phase;
import dev.millrace.internal.timer.TimerGate;
import java.util.List;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A pool as its manual clock sees it. The pool is quiet if it is {@linkplain Idleness idle} but for
 * its {@link BlockedTasks}, and for the queued tasks that those keep from a thread.
 */
final class ClockedPool implements Advancer.Pool {
  /** How often {@code close()} asks whether the pool has come to wait for the clock. */
  static final long CLOSE_SLICE_NANOS = 5_000_000;

  private static final long NOT_STUCK = -1;

  private final Engine engine;
  private final Advancer clock;
  private final Idleness idleness;
  private final BlockedTasks blocked;
  private final List<TimerGate> gates;

  /** A scheduler's. */
  private final @Nullable TimerGate timers;

  // When queued tasks were first seen to have no thread: by the pool's counts, and in real time.
  // Used by the advancing thread only.
  private long stuckAt = NOT_STUCK;
  private long stuckSince;

  ClockedPool(Engine engine, Advancer clock) {
    this.engine = engine;
    this.clock = clock;
    this.idleness = new Idleness(engine);
    this.blocked = new BlockedTasks(clock);
    this.timers = engine.timers == null ? null : engine.timers.gate();
    this.gates =
        List.of(
            engine.helpers.deadlines.gate(), timers != null ? timers : engine.helpers.rates.gate());
  }

  void attach() {
    engine.helpers.deadlines.gate().releaseTiesTogether();
    clock.add(this);
  }

  @Override
  public List<TimerGate> gates() {
    return gates;
  }

  @Override
  public boolean isOwnThread() {
    return idleness.isOwnThread();
  }

  @Override
  public long progress() {
    return idleness.progress();
  }

  @Override
  public long tasksEnded() {
    return engine.registry.completed();
  }

  @Override
  public boolean isQuiet(Phase phase) {
    boolean hasWork = engine.queue.hasDue() && (timers == null || !timers.isClosed());
    int idle = idleness.idleWorkers(worker -> isBlocked(worker, phase));
    if (!hasWork) {
      stuckAt = NOT_STUCK;
    }
    return idle >= 0
        && (!hasWork || (idle == 0 && getsNoThread()))
        && !idleness.isAboutToTerminate()
        && !engine.helpers.hasWork(
            true, (thread, run) -> blocked.isBlocked(thread, run, 0, false, phase));
  }

  private boolean isBlocked(Worker worker, Phase phase) {
    long number = worker.taskNumber();
    Thread thread = worker.thread.get();
    Runnable entry = worker.entry();
    if (thread == null || (entry == null && worker.scope() == null)) {
      return false; // It is between two tasks.
    }
    if (isInAnnouncedWait(worker) && NestedWaits.isAboutToLend(worker)) {
      return false;
    }
    // After its task, a worker may wait for the spare that has its slot.
    long run = entry == null ? -number : number;
    boolean timeoutPending = engine.helpers.deadlines.backlog() > 0;
    return blocked.isBlocked(thread, run, interruptsOf(entry), timeoutPending, phase);
  }

  /** The pool interrupts a task as its future completes, or else at a run time-out. */
  private long interruptsOf(@Nullable Runnable entry) {
    PoolFuture<?> future = entry == null ? null : QueuedTask.futureOf(entry);
    boolean once =
        future != null
            && !(future instanceof RunnableScheduledFuture<?> timer && timer.isPeriodic());
    return (future != null && future.isDone() ? 1 : 0)
        + (once ? 0 : engine.counters.runTimeouts.sum())
        + (engine.state.isStopped() ? 1 : 0);
  }

  /** With every thread blocked, a pool may yet grow or lend a slot, which takes real time. */
  private boolean getsNoThread() {
    int workers = engine.state.workers();
    boolean mayLend = engine.registry.any(this::mayLendLater);
    if (workers == 0 || (workers >= engine.config.get().max && !mayLend)) {
      return workers > 0;
    }
    long changes = tasksEnded() + workers;
    long now = System.nanoTime();
    if (changes != stuckAt) {
      stuckAt = changes;
      stuckSince = now;
    }
    return now - stuckSince >= clock.patienceNanos();
  }

  /** A wait that the pool is not told of is detected only after a while. */
  private boolean mayLendLater(Worker worker) {
    return worker.scope() != null && !isInAnnouncedWait(worker);
  }

  private boolean isInAnnouncedWait(Worker worker) {
    Thread thread = worker.thread.get();
    return thread != null && clock.time.isWaiting(thread);
  }

  @Override
  public boolean confirmBlocked() {
    return !engine.registry.any(
            worker -> {
              Thread thread = worker.thread.get();
              return thread != null && !worker.thread.isWaiting() && !blocked.confirm(thread);
            })
        && !engine.helpers.hasWork(true, (thread, run) -> blocked.confirm(thread));
  }

  @Override
  public boolean flushReports() {
    return idleness.flushReports();
  }

  @Override
  public String describeWork() {
    String work = idleness.describeWork();
    return work.isEmpty() ? "" : "\n" + engine.traits.label() + ":" + work;
  }

  /**
   * For a thread that would wait until the pool or a lane has drained. Nobody else may be left to
   * advance the clock, so this does, for as long as the wait depends on it.
   */
  void advanceWhile(BooleanSupplier isDraining) throws InterruptedException {
    BooleanSupplier needed = () -> isDraining.getAsBoolean() && waitsForClock();
    if (needed.getAsBoolean() && clock.mayAdvance()) {
      clock.advanceWhile(needed);
    }
  }

  private boolean waitsForClock() {
    Lanes lanes = engine.queue.lanes();
    return engine.helpers.deadlines.backlog() > 0
        || (lanes != null && lanes.queued() > 0 && engine.helpers.rates.backlog() > 0)
        || (timers != null && !engine.queue.isEmpty())
        || engine.registry.any(ClockedPool::isParkedInTask)
        || (engine.helpers.isBusy() && engine.guard.isHeld());
  }

  /** Any wait may be for a timer, as when that completes a plain future. */
  private static boolean isParkedInTask(Worker worker) {
    Thread thread = worker.thread.get();
    return worker.isActive() && thread != null && WorkerThread.isParked(thread);
  }
}
