package dev.millrace.agent.probe;

import dev.millrace.engine.report.TaskKind;
import dev.millrace.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One worker, and the task that it is running.
 *
 * <p>{@code run} rises by one at each start and each end, so it is odd while a task runs and then
 * identifies that run. An interrupter negates it, holding the monitor until it has put it back.
 * Invariant: a run does not end while it is negated. The JDK clears the interrupt before the next
 * task, so no interrupt reaches that.
 */
class WorkerSlot extends Padding {
  private static final VarHandle RUN = Fields.handle(MethodHandles.lookup(), "run", long.class);
  private static final AtomicLong LAST_NUMBER = new AtomicLong();

  /** A run that was under way when it was read, and when it was first seen. */
  record Run(WorkerSlot worker, long number, Object code, long seenAt) {
    String id() {
      return worker.number + "-" + number;
    }

    boolean isUnderWay() {
      return Math.abs(worker.run) == number;
    }
  }

  private record FirstSeen(long run, long nanoTime) {}

  final ThreadPoolExecutor pool;
  final JdkProbe probe;
  final Thread thread = Thread.currentThread();
  private final long number = LAST_NUMBER.incrementAndGet();

  private volatile long run;

  // Written by the worker before it makes run odd, and cleared after it has made it even. They are
  // not one object, which a task would have to allocate.
  private @Nullable Object code;
  private @Nullable Object future;

  // Of a run that is timed. Confined to the worker.
  @Nullable TaskKind timedKind;
  long timedSince;
  int weight;

  /** Gives a run its age without the worker reading the clock. If two readers race, either wins. */
  private volatile @Nullable FirstSeen firstSeen;

  /** Follows the slot's fields with as much padding as precedes them. */
  @SuppressWarnings("unused")
  private static final class Padded extends WorkerSlot {
    private long q0, q1, q2, q3, q4, q5, q6, q7;

    Padded(ThreadPoolExecutor pool, JdkProbe probe) {
      super(pool, probe);
    }
  }

  private WorkerSlot(ThreadPoolExecutor pool, JdkProbe probe) {
    this.pool = pool;
    this.probe = probe;
  }

  static WorkerSlot ofCurrentThread(ThreadPoolExecutor pool, JdkProbe probe) {
    return new Padded(pool, probe);
  }

  void start(UnwrappedTask task) {
    code = task.code();
    future = task.future();
    RUN.setRelease(this, run + 1); // Paired with the first read in running().
  }

  /** Ends the run and returns its task, or returns null if there is none. */
  @Nullable UnwrappedTask end() {
    Object ended = code;
    if (ended == null) {
      return null;
    }
    long current = Math.abs(run);
    if (!RUN.compareAndSet(this, current, current + 1)) {
      synchronized (this) { // Waits for the interrupter.
        run = current + 1;
      }
    }
    Object endedFuture = future;
    code = null;
    future = null;
    return new UnwrappedTask(ended, endedFuture);
  }

  /** Returns the run that is under way, if any. Any thread may call it. */
  @Nullable Run running(long now) {
    long current = Math.abs(run);
    Object running = code;
    VarHandle
        .acquireFence(); // Or code could be read after the check below, and be the next task's.
    if (current % 2 == 0 || running == null || Math.abs(run) != current) {
      return null;
    }
    FirstSeen seen = firstSeen;
    if (seen == null || seen.run() < current) {
      seen = new FirstSeen(current, now);
      firstSeen = seen;
    }
    return new Run(this, current, running, seen.nanoTime());
  }

  /** Interrupts the thread if the run is still under way, and returns whether it was. */
  synchronized boolean interrupt(Run target) {
    if (!RUN.compareAndSet(this, target.number(), -target.number())) {
      return false;
    }
    try {
      thread.interrupt();
      return true;
    } finally {
      run = target.number();
    }
  }
}
