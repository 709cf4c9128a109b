package dev.millrace.bench.pool;

import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/**
 * One submitter's bursts: hands a pool many tasks, then sleeps until every one has run.
 *
 * <p>A shared countdown would cost as much as a fast pool's whole task. So each worker counts on a
 * cache line of its own, with no atomic instruction. The task that was submitted last wakes the
 * submitter, which adds up the counts. Only the few tasks that end after that one do more.
 */
final class Burst {
  /** The tasks in a standard burst. */
  static final int SIZE = 2_000;

  /** The index of the count in a tally, which has 128 unused bytes on either side. */
  private static final int COUNT = 16;

  private static final long RECHECK_NANOS = 1_000_000;

  private final Runnable work;
  private final Runnable task = this::runTask;
  private final Runnable lastTask = this::runLastTask;
  private final List<AtomicLongArray> tallies = new CopyOnWriteArrayList<>();

  @SuppressWarnings("ThreadLocalUsage") // A worker has one tally for each submitter.
  private final ThreadLocal<AtomicLongArray> ownTally = ThreadLocal.withInitial(this::newTally);

  /** Written by the submitter between bursts. */
  private volatile Thread submitter = Thread.currentThread();

  /** The tasks of all bursts so far. Written by the submitter between bursts. */
  private volatile long submitted;

  /** Set by the last task, and cleared by the submitter between bursts. */
  private volatile boolean closing;

  Burst(Runnable work) {
    this.work = work;
  }

  /** Runs the work {@code size} times on the pool, and returns when all runs have ended. */
  void run(Executor pool, int size) throws InterruptedException {
    long total = submitted + size;
    submitted = total;
    submitter = Thread.currentThread();
    closing = false;
    for (int i = 1; i < size; i++) {
      pool.execute(task);
    }
    pool.execute(lastTask);
    while (!closing) {
      LockSupport.park();
      throwIfInterrupted();
    }
    while (!allRan()) {
      // Timed, because a task has no fence between its count and its look at closing. For some
      // nanoseconds it can miss the flag while we miss its count.
      LockSupport.parkNanos(RECHECK_NANOS);
      throwIfInterrupted();
    }
  }

  private void runTask() {
    workAndCount();
    if (closing) {
      // Of two tasks that end together, at least one must see the other's count.
      VarHandle.fullFence();
      if (allRan()) {
        LockSupport.unpark(submitter);
      }
    }
  }

  private void runLastTask() {
    workAndCount();
    closing = true;
    LockSupport.unpark(submitter);
  }

  private void workAndCount() {
    work.run();
    AtomicLongArray tally = ownTally.get();
    tally.setRelease(COUNT, tally.getPlain(COUNT) + 1);
  }

  private boolean allRan() {
    long ran = 0;
    for (int i = 0; i < tallies.size(); i++) {
      ran += tallies.get(i).get(COUNT);
    }
    return ran == submitted;
  }

  private AtomicLongArray newTally() {
    var tally = new AtomicLongArray(2 * COUNT + 1);
    tallies.add(tally);
    return tally;
  }

  private static void throwIfInterrupted() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException("The burst did not end");
    }
  }
}
