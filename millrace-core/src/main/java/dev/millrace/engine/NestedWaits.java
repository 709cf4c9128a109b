package dev.millrace.engine;

import dev.millrace.internal.queue.Patience;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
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

  private final Engine engine;
  private final boolean single;
  private final Map<Worker, Loan> loans = new ConcurrentHashMap<>(1);

  /** A timed wait for something; returns whether it happened. */
  interface Sleep {
    boolean sleep(long nanos) throws InterruptedException;
  }

  private static final class Loan {
    final PoolFuture<?> future;
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    volatile boolean abandoned;

    Loan(PoolFuture<?> future) {
      this.future = future;
    }
  }

  NestedWaits(Engine engine, boolean single) {
    this.engine = engine;
    this.single = single;
  }

  /** Waits for something that depends on a future of this pool, from whatever thread. */
  boolean await(PoolFuture<?> future, long nanos, Sleep sleep) throws InterruptedException {
    if (nanos <= 0) {
      return sleep.sleep(0);
    }
    Wait wait = begin();
    if (wait == null) {
      engine.submissions.spinner.spinUntil(future::isDone);
      return sleep.sleep(nanos);
    }
    Patience patience = new Patience(nanos);
    try (wait) {
      boolean happened;
      do {
        happened = wait.sleep(List.of(future), patience, sleep);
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
    Loan loan = loans.remove(standIn);
    if (loan != null) {
      loan.ended.complete(true);
      engine.lifecycle.release();
    }
  }

  /** One worker's wait for one or more futures. It has at most one stand-in at a time. */
  final class Wait implements AutoCloseable {
    private final Worker parent;
    private @Nullable Loan loan;
    private boolean gaveWorkersAChance;

    private Wait(Worker parent) {
      this.parent = parent;
    }

    /** Sees to it that one of the futures makes progress, and sleeps until it must look again. */
    boolean sleep(Iterable<? extends PoolFuture<?>> futures, Patience patience, Sleep sleep)
        throws InterruptedException {
      long nanos = patience.isOver() ? 0 : Math.min(lendForAny(futures), patience.remainingNanos());
      if (isLent()) {
        return sleep.sleep(nanos);
      }
      engine.overflow.roomWaits.workerHeldUp();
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
      return loans.size() < MAX_ABANDONED
          || loans.values().stream().filter(other -> other.abandoned).count() < MAX_ABANDONED;
    }

    private void lend(Runnable entry, PoolFuture<?> holder, PoolFuture<?> future) {
      close();
      Loan lent = new Loan(future);
      loan = lent;
      Worker standIn = new Worker(engine, entry, parent.depth + 1);
      engine.lifecycle.hold();
      loans.put(standIn, lent);
      if (engine.crew.threadFactory() instanceof CleanThreadFactory) {
        launch(standIn, entry, holder);
      } else {
        // A thread that a user's factory made here would inherit the parent's thread-locals.
        engine.errands.postAlways(() -> launch(standIn, entry, holder));
      }
      if (single) {
        lent.ended.join();
      }
    }

    @Override
    public void close() {
      if (loan != null) {
        loan.abandoned = true;
      }
    }
  }

  private void launch(Worker standIn, Runnable entry, PoolFuture<?> holder) {
    try {
      if (standIn.depth > MAX_DEPTH) {
        throw new RejectedExecutionException(
            engine.label()
                + " refused a task: waits are nested past the limit of "
                + MAX_DEPTH
                + ".");
      }
      if (!engine.crew.launch(standIn)) {
        throw new RejectedExecutionException(
            engine.label() + " could not start a thread for a task that its own worker waits for.");
      }
    } catch (Throwable failure) {
      Envelope.stopWaiting(entry);
      holder.setException(failure);
      engine.departures.cancel(entry);
      engine.figures.count(Count.FAILED);
      standInEnded(standIn);
    }
  }
}
