package dev.millrace.engine;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.stats.ShutdownReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes a pool through the states of {@link RunState}.
 *
 * <p>Whatever could be the last step before termination is followed by {@link #tryTerminate}: a
 * change of state, a worker's exit, a removal from the queue, the release of a hold. If an error
 * cuts that or a shutdown short, the housekeeper calls {@link #resume}.
 */
public final class Lifecycle {
  /** How long {@link #shutdownGracefully} gives interrupted tasks to end. */
  private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final Engine engine;
  private final CountDownLatch terminated = new CountDownLatch(1);

  /** Work that is not a worker's, and that termination must wait for. */
  private final AtomicInteger holds = new AtomicInteger();

  /**
   * The threads that termination waits for, besides workers. They must not wait for it. Its monitor
   * guards it, and leaving allocates nothing.
   */
  private final List<Thread> insiders = new ArrayList<>(2);

  /** The sweep of a shutdown that an error has cut short. */
  private volatile @Nullable Runnable unfinishedSweep;

  Lifecycle(Engine engine) {
    this.engine = engine;
  }

  /** Returns whether the pool has stopped accepting tasks. */
  public boolean isShutdown() {
    return !engine.state.isRunning();
  }

  /** Returns whether the pool has terminated. */
  public boolean isTerminated() {
    return engine.state.state() == RunState.TERMINATED;
  }

  /** Waits for termination. */
  public boolean awaitTermination(long nanos) throws InterruptedException {
    watchIfUnfinished();
    return isTerminated() || terminated.await(nanos, TimeUnit.NANOSECONDS);
  }

  /** The error that left something to the housekeeper may also have kept that from starting. */
  private void watchIfUnfinished() {
    if (engine.crew.needsRetry() && !isTerminated()) {
      engine.watch.ensureWatched();
    }
  }

  /** Stops accepting tasks, and lets {@code sweep} remove those that should no longer run. */
  public void shutdown(Runnable sweep) {
    StackGuard.checkForPoolChange();
    hold();
    try {
      enter();
      engine.state.advanceTo(RunState.SHUTDOWN);
      engine.queue.dismissSubmitters();
      sweep.run();
    } catch (VirtualMachineError failure) {
      if (isShutdown()) {
        unfinishedSweep = sweep;
        engine.crew.retryLater();
      }
      throw failure;
    } finally {
      engine.roster.wakeAllWaiting();
      leave();
      release();
      watchIfUnfinished();
    }
  }

  /** Takes up a shutdown or a termination that an error has cut short, if any. */
  void resume() {
    Runnable sweep = unfinishedSweep;
    if (sweep != null) {
      unfinishedSweep = null;
      shutdown(sweep);
    }
    tryTerminate();
  }

  /** Stops the pool and returns what was queued; a builder pool cancels it too. */
  public List<Runnable> shutdownNow() {
    return stop(engine.departures::handBack);
  }

  private List<Runnable> stop(Consumer<Runnable> seeOff) {
    // A task that has left the queue is lost unless every later step succeeds.
    StackGuard.checkForPoolChange();
    HeapGuard.check();
    List<Runnable> queued = new ArrayList<>();
    runHeld(
        () -> {
          engine.state.advanceTo(RunState.STOP);
          engine.queue.dismissSubmitters();
          engine.roster.forEach(worker -> worker.thread.interrupt());
          engine.queue.drainTo(queued);
          engine.figures.count(Count.RETURNED, queued.size());
          Sweep.over(engine, queued, seeOff);
          queued.replaceAll(Envelope::taskOf);
        });
    return queued;
  }

  /**
   * Shuts down and waits, through the pool's own methods, which a subclass may forward elsewhere.
   * An interrupt turns it into {@code shutdownNow}, and stays set.
   *
   * @param atExit run after the shutdown if the JVM is exiting, to drop what must not delay that
   */
  public void close(ExecutorService pool, Runnable atExit) {
    if (pool.isTerminated()) {
      return;
    }
    pool.shutdown();
    boolean over = waitsFor(Thread.currentThread());
    if (JvmExit.isUnderWay()) {
      atExit.run();
      over = over || !mayHoldUpExit(pool);
    }
    boolean interrupted = false;
    while (!over && !pool.isTerminated()) {
      try {
        over = pool.awaitTermination(1, TimeUnit.DAYS);
      } catch (InterruptedException e) {
        interrupted = true;
        stopAndDrop(pool);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns whether {@code close()} should wait without a limit although the JVM is exiting. */
  private boolean mayHoldUpExit(ExecutorService pool) {
    if (engine.roster.any(worker -> JvmExit.isCalledBy(worker.thread.get()))) {
      return false;
    }
    if (engine.safeChoices || !JvmExit.isDestroyingBean()) {
      return true;
    }
    // On the JDK's class Spring would have called shutdown(), and a task may be an endless loop.
    if (!awaitQuietly(pool, JvmExit.GRACE_NANOS + GRACE_NANOS)) {
      engine.log.warn(PoolLog.Topic.SHUTDOWN, "still has tasks, but lets the JVM exit.");
    }
    return false;
  }

  /** Returns whether the pool cannot terminate until the thread gets on. */
  private boolean waitsFor(Thread thread) {
    synchronized (insiders) {
      if (insiders.contains(thread)) {
        return true;
      }
    }
    return engine.roster.any(worker -> worker.thread.get() == thread);
  }

  /** Nobody receives what was queued, so its futures must not be left to hang. */
  private void stopAndDrop(ExecutorService pool) {
    if (engine.host().isSubclassed()) {
      pool.shutdownNow().forEach(engine.departures::dropReturned);
    } else {
      stop(engine.departures::dropReturned); // In one sweep: a callback may wait for any of them.
    }
  }

  /** Drains for a time, then stops, and reports what became of the tasks. */
  public ShutdownReport shutdownGracefully(ExecutorService pool, Duration timeout) {
    if (Objects.requireNonNull(timeout, "timeout").isNegative()) {
      throw new IllegalArgumentException("timeout must be zero or more, but was " + timeout);
    }
    long completedBefore = ((ThreadPoolExecutor) pool).getCompletedTaskCount();
    List<Runnable> neverStarted = List.of();
    pool.shutdown();
    if (!awaitQuietly(pool, TimeUnit.NANOSECONDS.convert(timeout))) {
      neverStarted = pool.shutdownNow();
      awaitQuietly(pool, GRACE_NANOS);
    }
    boolean ended = pool.isTerminated();
    long finished = ((ThreadPoolExecutor) pool).getCompletedTaskCount() - completedBefore;
    return new ShutdownReport(ended, finished, neverStarted, engine.figures.runningTasks());
  }

  private static boolean awaitQuietly(ExecutorService pool, long nanos) {
    try {
      return pool.awaitTermination(nanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Keeps the pool from terminating until {@link #release}. */
  void hold() {
    holds.incrementAndGet();
  }

  /** Runs something that termination has to wait for. */
  void runHeld(Runnable work) {
    StackGuard.checkForSection();
    hold();
    try {
      enter();
      work.run();
    } finally {
      leave();
      release();
    }
  }

  /** Says that termination has to wait for the calling thread, until {@link #leave}. */
  void enter() {
    synchronized (insiders) {
      insiders.add(Thread.currentThread());
    }
  }

  void leave() {
    synchronized (insiders) {
      insiders.remove(Thread.currentThread());
    }
  }

  void release() {
    holds.decrementAndGet();
    tryTerminate();
  }

  void tryTerminate() {
    if (engine.state.isRunning()) {
      return;
    }
    try {
      terminateIfDrained();
    } catch (VirtualMachineError noHeapOrStack) {
      engine.crew.retryLater();
    }
  }

  private void terminateIfDrained() {
    while (true) {
      long word = engine.state.word();
      int state = RunState.stateOf(word);
      boolean drained =
          state == RunState.STOP || (state == RunState.SHUTDOWN && engine.queue.isEmpty());
      if (!drained) {
        return;
      }
      StackGuard.checkForSlowPath();
      if (RunState.workersOf(word) > 0) {
        engine.roster.wakeWaiting(1); // As it exits, it wakes the next.
        return;
      }
      if (holds.get() > 0) {
        return;
      }
      if (engine.alarms.isCurrentThread()) {
        engine.reports.post(
            () -> {}); // That thread then releases the last hold, and runs the hook.
        return;
      }
      if (engine.state.tryStartTidying(word)) {
        tidy();
        return;
      }
    }
  }

  /** Only one thread ever gets here, so it must reach TERMINATED whatever is thrown. */
  private void tidy() {
    try {
      HeapGuard.awaitMemory();
      try {
        enter();
        engine.failures.uncollected.log(true);
      } finally {
        callTerminatedHook();
        engine.audience.observers.close();
        engine.log.flush(true);
      }
    } finally {
      engine.state.advanceTo(RunState.TERMINATED);
      leave();
      engine.releaseHost();
      terminated.countDown();
      engine.nestedWaits.spares.dismissIdle();
      engine.notifiers().forEach(Notifier::close);
      engine.watch.close();
    }
  }

  private void callTerminatedHook() {
    try {
      engine.host().terminated();
    } catch (Throwable failure) {
      engine.failures.escaped("terminated()", failure);
    }
  }
}
