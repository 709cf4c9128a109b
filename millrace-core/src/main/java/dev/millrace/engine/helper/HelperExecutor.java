package dev.millrace.engine.helper;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.timer.ManualTime;
import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerGate;
import dev.millrace.internal.timer.TimerQueue;
import java.util.Deque;
import java.util.LinkedList;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@link HelperTask}s on daemon threads that exist only while there are tasks. A task that
 * runs out of memory is run again after a pause, and nothing that is thrown ends a thread.
 *
 * <p>Tasks may block, even on each other. So while tasks are overdue and all threads are busy, each
 * maintenance tick adds a thread, up to 16, or doubles the threads if no task has returned.
 *
 * <p>Invariant: while a task is queued, there is a thread or maintenance has been requested.
 */
public final class HelperExecutor {
  static final int MAX_THREADS = 16;
  private static final long KEEP_ALIVE_NANOS = 1_000_000_000;
  private static final long OVERDUE_NANOS = 20_000_000;

  private static final int BACKED_UP_SIZE = 10_000;
  private static final long BACKED_UP_NANOS = 1_000_000_000;

  private static final int BATCH_STRIPES = 32;

  private static final ThreadLocal<HelperExecutor> CURRENT = new ThreadLocal<>();

  private final Helpers helpers;
  private final int maxBlockedThreads;
  private final AtomicInteger threads = new AtomicInteger();
  private final AtomicLong started = new AtomicLong();
  private final AtomicLong completed = new AtomicLong();

  /** Null if its delays are in real time. */
  private final @Nullable ManualTime clock;

  /** Created on first use, since most pools never need it. */
  private final AtomicReference<@Nullable TimerQueue> timers = new AtomicReference<>();

  /** The posted tasks that have not started; each has a hold on termination. Guarded by itself. */
  @SuppressWarnings("JdkObsolete") // An ArrayDeque loses its elements if it fails to grow.
  private final Deque<HelperTask> posted = new LinkedList<>();

  /**
   * The latest batch of time-outs for each stripe of threads; null until the first time-out. Any
   * thread may replace an element. Each batch has its own timer, so a lost write loses nothing.
   */
  private volatile @Nullable TimeoutBatch @Nullable [] batches;

  private volatile boolean closed;

  /** Set whenever a task returns, and cleared by {@link #tick}. */
  private volatile boolean progressed;

  /** {@code maxBlockedThreads} limits the threads while no task returns. */
  HelperExecutor(Helpers helpers, int maxBlockedThreads, @Nullable ManualTime clock) {
    this.helpers = helpers;
    this.clock = clock;
    this.maxBlockedThreads = maxBlockedThreads;
  }

  TimerQueue timers() {
    TimerQueue queue = timers.get();
    if (queue != null) {
      return queue;
    }
    timers.compareAndSet(null, new TimerQueue(clock, this::ensureThread));
    return Objects.requireNonNull(timers.get());
  }

  /** Returns the gate of an executor that is on a manual clock. */
  public TimerGate gate() {
    return Objects.requireNonNull(timers().gate());
  }

  /** Returns the manual clock of its delays, or null if they are in real time. */
  public @Nullable ManualTime clock() {
    return clock;
  }

  void addTimeout(HelperTask timeout) {
    @Nullable TimeoutBatch[] stripes = batches;
    int stripe = (int) Thread.currentThread().getId() & (BATCH_STRIPES - 1);
    TimeoutBatch batch = stripes == null ? null : stripes[stripe];
    if ((batch == null || !batch.tryAdd(timeout))
        && (closed || clock != null || !openBatch(stripe, timeout.deadline()).tryAdd(timeout))) {
      timeout.schedule();
    }
  }

  private TimeoutBatch openBatch(int stripe, long deadline) {
    StackGuard.checkForSection(); // Or the batch could be left queued with no thread.
    @Nullable TimeoutBatch[] stripes = batches;
    if (stripes == null) {
      Preload.beforeFirstUse(AtomicReferenceArray.class);
      stripes = new TimeoutBatch[BATCH_STRIPES];
      batches = stripes;
    }
    TimeoutBatch batch = TimeoutBatch.open(this, deadline);
    stripes[stripe] = batch;
    return batch;
  }

  /**
   * Runs an action soon on another thread, and before the pool terminates. If the heap is full,
   * this method waits and retries, since the action would otherwise be lost.
   */
  public void post(Runnable action) {
    helpers.guard.hold();
    while (true) {
      try {
        add(HelperTask.of(this, 0, action));
        return;
      } catch (Error failure) {
        if (!HeapGuard.pauseIfOutOfMemory(failure)) {
          helpers.guard.release();
          throw failure;
        }
      }
    }
  }

  private void add(HelperTask task) {
    task.posted = true;
    synchronized (posted) {
      posted.add(task);
      try {
        task.schedule();
      } catch (Error failure) {
        posted.removeLast();
        throw failure;
      }
    }
  }

  /**
   * Takes the next posted task, which is normally the oldest. If the callbacks executor has fallen
   * behind, it takes the newest: a blocked callback is often waiting for a later one, and FIFO
   * order would need a thread for every callback ahead of that one.
   */
  private @Nullable HelperTask takePosted() {
    synchronized (posted) {
      HelperTask oldest = posted.peekFirst();
      boolean late = oldest != null && timers().now() - oldest.deadline() > Maintenance.TICK_NANOS;
      return late && this == helpers.callbacks ? posted.pollLast() : posted.pollFirst();
    }
  }

  /** Returns the number of tasks that have not started. */
  public int backlog() {
    return timers().size();
  }

  /**
   * Returns whether a large backlog has waited for a second and no thread can be added. Callers
   * must then apply back-pressure, so that memory stays bounded.
   */
  public boolean isBackedUp() {
    TimerQueue queue = timers.get();
    return queue != null
        && threads.get() >= maxThreads()
        && queue.size() >= BACKED_UP_SIZE
        && queue.earliest() < queue.now() - BACKED_UP_NANOS;
  }

  private int maxThreads() {
    return progressed ? MAX_THREADS : maxBlockedThreads;
  }

  /** Runs an action inline, or posts it from the deadline thread, which must not block. */
  public void runOffDeadlineThread(Runnable action) {
    if (helpers.deadlines.isCurrentThread()) {
      post(action);
    } else {
      action.run();
    }
  }

  /** Runs an action soon on another thread. Termination does not wait for it. */
  public void execute(Runnable action) {
    HelperTask.of(this, 0, action).schedule();
  }

  void remove(HelperTask task) {
    if (timers().remove(task) && closed) {
      wakeThreads();
    }
  }

  /** Lets the threads end as soon as no task is left. */
  void close() {
    try {
      if (batches != null || clock != null) {
        for (Timer timer : timers().snapshot()) {
          if (timer instanceof TimeoutBatch batch) {
            batch.close();
          } else if (timer instanceof HelperTask task && task.cancelled) {
            remove(task);
          }
        }
      }
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure); // The threads then wait until those are due.
    } finally {
      closed = true;
      wakeThreads();
    }
  }

  private void wakeThreads() {
    try {
      if (threads.get() > 0) {
        execute(() -> {});
      }
    } catch (Error failure) {
      // There is no memory to wake the threads, so they end when their wait times out.
      HeapGuard.throwUnlessOutOfMemory(failure);
    }
  }

  /** Adds threads if tasks are overdue and all threads are busy. Returns whether to tick again. */
  boolean tick() {
    TimerQueue queue = timers.get();
    if (queue == null) {
      return false;
    }
    int running = threads.get();
    boolean blocked = queue.earliest() < queue.now() - OVERDUE_NANOS && busy() >= running;
    int more = !blocked ? 0 : progressed ? 1 : Math.min(running, queue.size());
    int wanted = Math.min(Math.max(running + more, queue.isEmpty() ? 0 : 1), maxThreads());
    while (running < wanted && tryStartThread(running)) {
      running++;
    }
    progressed = false;
    return busy() > 0 || (threads.get() == 0 && !queue.isEmpty());
  }

  long busy() {
    long ended = completed.get(); // First, so that a race errs towards busy.
    return started.get() - ended;
  }

  long completed() {
    return completed.get();
  }

  /** See {@link Helpers#hasWork}. A thread that does not wait may have just taken a task. */
  boolean hasWork(boolean butForGate, BiPredicate<Thread, Long> isBlocked) {
    TimerQueue queue = timers.get();
    if (queue == null) {
      return false;
    } else if (butForGate ? queue.canPoll() : queue.hasDue()) {
      return true;
    }
    int running = threads.get();
    int blocked = 0;
    if (helpers.runs != null && busy() > 0) {
      for (Map.Entry<Thread, Helpers.Run> each : helpers.runs.entrySet()) {
        Helpers.Run run = each.getValue();
        blocked += run.executor() == this && isBlocked.test(each.getKey(), run.number()) ? 1 : 0;
      }
    }
    return queue.waitingConsumers() + blocked != running
        || threads.get() != running
        || busy() != blocked;
  }

  private void ensureThread() {
    if (threads.get() == 0) {
      tryStartThread(0);
    }
  }

  private boolean tryStartThread(int running) {
    StackGuard.checkForSlowPath();
    if (!threads.compareAndSet(running, running + 1)) {
      return false;
    }
    try {
      Objects.requireNonNull(helpers.threadFactory.newThread(this::serve)).start();
      return true;
    } catch (Throwable noThread) {
      threads.decrementAndGet();
      helpers.maintenance.request();
      return false;
    }
  }

  public boolean isCurrentThread() {
    return CURRENT.get() == this;
  }

  private void serve() {
    try {
      while (runNext()) {
        Thread.interrupted(); // A callback may have left the interrupt set.
      }
    } finally {
      // Decrement the count and then check the queue. Paired with ensureThread(), which reads the
      // count after a task is added, so that no task is left without a thread.
      if (threads.decrementAndGet() == 0 && !timers().isEmpty()) {
        ensureThread();
      } else if (closed) {
        wakeThreads();
      }
    }
  }

  private boolean runNext() {
    HelperTask due;
    try {
      CURRENT.set(this);
      due = (HelperTask) timers().await(closed ? 0 : KEEP_ALIVE_NANOS, true);
    } catch (Throwable failure) {
      return mayRetry(failure);
    }
    HelperTask task = due != null && due.posted ? takePosted() : due;
    if (task != null && !task.cancelled) {
      run(task);
    }
    return due != null;
  }

  private void run(HelperTask task) {
    long number = started.incrementAndGet();
    if (!closed) {
      helpers.maintenance.request();
    }
    if (this == helpers.deadlines) {
      helpers.guard.hold(); // So that the pool cannot end between a time-out and its report.
    }
    boolean held = this == helpers.deadlines || task.posted;
    try {
      while (!tryRun(task, number, held)) {
        // The task ran out of memory, so run it again.
      }
    } finally {
      if (held) {
        helpers.guard.release();
      }
      if (!progressed) {
        progressed = true;
      }
      completed.incrementAndGet();
    }
  }

  private boolean tryRun(HelperTask task, long number, boolean held) {
    try {
      if (helpers.runs != null) {
        helpers.runs.put(Thread.currentThread(), new Helpers.Run(this, number));
      }
      if (held) {
        helpers.guard.enter();
      }
      task.run();
      return true;
    } catch (Throwable failure) {
      return !mayRetry(failure);
    } finally {
      if (held) {
        helpers.guard.leave();
      }
      if (helpers.runs != null) {
        helpers.runs.remove(Thread.currentThread());
      }
    }
  }

  /** Pauses and returns true if the heap was full; reports any other failure. */
  private boolean mayRetry(Throwable failure) {
    if (HeapGuard.pauseIfOutOfMemory(failure)) {
      return true;
    }
    try {
      helpers.errorHandler.helperFailed(failure);
    } catch (Throwable outOfMemory) {
      // Ignored, because other tasks need this thread.
    }
    return false;
  }
}
