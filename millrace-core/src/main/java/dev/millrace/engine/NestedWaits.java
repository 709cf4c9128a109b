package dev.millrace.engine;

import dev.millrace.internal.queue.Patience;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a pool whose workers wait for its own queued tasks from deadlocking.
 *
 * <p>The waiting worker takes the task out of the queue and lends its place to a <em>stand-in</em>:
 * a fresh thread that runs that one task and ends. The child thus sees none of its parent's
 * thread-locals or locks, and the parent resumes without needing a place.
 */
final class NestedWaits {
  static final int MAX_DEPTH = 1_000;

  /** The most stand-ins that may still be running after their parents have stopped waiting. */
  private static final int MAX_ABANDONED = 256;

  /** How long an idle worker is given to take the task in the ordinary way. */
  private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Engine engine;
  private final boolean single;
  private final Map<Worker, Loan> running = new ConcurrentHashMap<>(1);

  /** The workers, without stand-ins, that are in a wait. */
  private final AtomicInteger workersWaiting = new AtomicInteger();

  /** A timed wait for something; returns whether it happened. */
  interface Sleep {
    boolean sleep(long nanos) throws InterruptedException;
  }

  /** A task that has left the queue to be run by a stand-in. */
  private static final class Loan {
    final Runnable entry;
    final PoolFuture<?> holder;
    final PoolFuture<?> future;
    final int depth;
    final Semaphore ended = new Semaphore(0);
    volatile boolean abandoned;

    Loan(Runnable entry, PoolFuture<?> holder, PoolFuture<?> future, int depth) {
      this.entry = entry;
      this.holder = holder;
      this.future = future;
      this.depth = depth;
    }
  }

  NestedWaits(Engine engine, boolean single) {
    this.engine = engine;
    this.single = single;
  }

  /** Waits for something that depends on a future of this pool, from whatever thread. */
  boolean await(@Nullable PoolFuture<?> future, long nanos, BooleanSupplier heldUp, Sleep sleep)
      throws InterruptedException {
    if (nanos <= 0) {
      return sleep.sleep(0);
    }
    Wait wait = begin();
    if (wait == null) {
      engine.submissions.spinner.spinUntil(() -> !heldUp.getAsBoolean());
      return sleep.sleep(nanos);
    }
    Patience patience = new Patience(nanos);
    List<PoolFuture<?>> futures = new ArrayList<>();
    if (future != null) {
      futures.add(future);
    }
    try (wait) {
      boolean happened;
      do {
        happened = wait.sleep(futures, patience, heldUp, sleep);
      } while (!happened && patience.remainingNanos() > 0);
      return happened;
    }
  }

  /** Returns a new wait if the caller is one of this pool's workers, and otherwise null. */
  @Nullable Wait begin() {
    Worker parent = Worker.current(engine);
    return parent == null ? null : new Wait(parent);
  }

  void standInEnded(Worker standIn) {
    Loan loan = running.remove(standIn);
    if (loan != null) {
      end(loan);
    }
  }

  private void end(Loan loan) {
    loan.ended.release();
    engine.lifecycle.release();
  }

  /** One worker's wait for one or more futures. It has at most one stand-in at a time. */
  final class Wait implements AutoCloseable {
    private final Worker parent;
    private @Nullable Loan loan;
    private boolean gaveWorkersAChance;

    private Wait(Worker parent) {
      this.parent = parent;
      workersWaiting.addAndGet(parent.isStandIn() ? 0 : 1);
    }

    /** Sees to it that one of the futures makes progress, and sleeps until it must look again. */
    boolean sleep(
        Iterable<? extends PoolFuture<?>> futures,
        Patience patience,
        BooleanSupplier stillWaiting,
        Sleep sleep)
        throws InterruptedException {
      long nanos = patience.isOver() ? 0 : Math.min(lendForAny(futures), patience.remainingNanos());
      if (isLent()) {
        return sleep.sleep(nanos);
      }
      engine.overflow.roomWaits.workerHeldUp(stillWaiting);
      try {
        return sleep.sleep(nanos);
      } finally {
        engine.overflow.roomWaits.workerResumed();
      }
    }

    /**
     * Lends a stand-in if one is needed, and returns how long until that should be reconsidered.
     */
    private long lendForAny(Iterable<? extends PoolFuture<?>> futures) {
      if (!engine.safeChoices || isLent()) {
        return Patience.FOREVER;
      }
      boolean workersWillDo = !gaveWorkersAChance && !parent.isReady() && engine.queue.isAttended();
      gaveWorkersAChance = workersWillDo;
      if (workersWillDo || !mayLend()) {
        return SLICE_NANOS;
      }
      if (lendForQueued(futures)) {
        return isLent() ? Patience.FOREVER : 0;
      }
      long nanos = Patience.FOREVER;
      for (PoolFuture<?> future : futures) {
        if (future.holder() instanceof TimedTask<?> timer && timer.container() != null) {
          nanos = Math.min(nanos, timer.nanosUntilDue());
        }
      }
      return nanos;
    }

    /** Lends a stand-in to the first of the futures that is queued and due, if this wait may. */
    boolean lendForQueued(Iterable<? extends PoolFuture<?>> futures) {
      if (isLent() || !mayLend()) {
        return false;
      }
      for (PoolFuture<?> future : futures) {
        PoolFuture<?> holder = future.holder();
        Runnable entry = holder.entry();
        if (holder.nanosUntilDue() <= 0 && engine.queue.removeEntryOf(holder)) {
          lend(entry, holder, future);
          return true;
        }
      }
      return false;
    }

    /** Runs an entry that found no room on a stand-in, if this wait has none at the moment. */
    boolean tryLend(Runnable entry, PoolFuture<?> holder, PoolFuture<?> future) {
      boolean lends = !isLent() && mayLend();
      if (lends) {
        lend(entry, holder, future);
      }
      return lends;
    }

    private boolean isLent() {
      return loan != null && !loan.future.isDone();
    }

    private boolean mayLend() {
      if (parent.depth >= MAX_DEPTH && workersWaiting.get() < engine.state.workers()) {
        return false; // A loan would fail the task, and another worker will come to it.
      }
      return running.size() < MAX_ABANDONED
          || running.values().stream().filter(other -> other.abandoned).count() < MAX_ABANDONED;
    }

    private void lend(Runnable entry, PoolFuture<?> holder, PoolFuture<?> future) {
      abandonLoan();
      Loan lent = new Loan(entry, holder, future, parent.depth + 1);
      loan = lent;
      engine.lifecycle.hold();
      if (engine.crew.threadFactory() instanceof CleanThreadFactory) {
        launch(lent);
      } else {
        // A thread that a user's factory made here would inherit the parent's thread-locals.
        engine.errands.postAlways(() -> launch(lent));
      }
      if (single) {
        lent.ended.acquireUninterruptibly();
      }
    }

    @Override
    public void close() {
      workersWaiting.addAndGet(parent.isStandIn() ? 0 : -1);
      abandonLoan();
    }

    private void abandonLoan() {
      if (loan != null) {
        loan.abandoned = true;
      }
    }
  }

  /** Starts the stand-in. The task was accepted, so a failed start is tried again. */
  private void launch(Loan loan) {
    engine.lifecycle.enter(); // Callbacks may run here, before the loan's hold is released.
    try {
      startOrEnd(loan);
    } finally {
      engine.lifecycle.leave();
    }
  }

  private void startOrEnd(Loan loan) {
    if (loan.depth > MAX_DEPTH) {
      loan.holder.setException(
          new RejectedExecutionException(
              engine.label()
                  + " refused a task: waits are nested past the limit of "
                  + MAX_DEPTH
                  + "."));
    }
    if (loan.future.isDone()) {
      Envelope.stopWaiting(loan.entry);
      engine.departures.cancel(loan.entry);
      engine.figures.count(loan.future.outcome());
      end(loan);
      return;
    }
    Worker standIn = new Worker(engine, loan.entry, loan.depth);
    running.put(standIn, loan);
    try {
      if (engine.crew.launch(standIn)) {
        return;
      }
    } catch (Throwable logged) {
      // As when the factory gives null.
    }
    running.remove(standIn);
    if (engine.state.state() < RunState.STOP) {
      Alarm.of(engine.errands, RETRY_NANOS, () -> launch(loan)).arm();
      return;
    }
    engine.figures.count(Count.DROPPED);
    engine.departures.drop(loan.entry, "the pool was stopped before a thread could be started");
    end(loan);
  }
}
