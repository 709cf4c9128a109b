package dev.millrace.engine.helper;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@link HelperTask}s on a daemon thread that exists only while there are some. If a task
 * blocks that thread, the next maintenance tick adds another. A task that runs out of memory is run
 * again after a pause, and nothing that is thrown ends a thread.
 *
 * <p>Invariant: while a task is queued, there is a thread or maintenance has been requested.
 */
public final class HelperExecutor {
  private static final long KEEP_ALIVE_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long OVERDUE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
  private static final int MAX_THREADS = 16;

  /** Callbacks may wait for each other, so they get more threads for as long as none returns. */
  private static final int MAX_BLOCKED_CALLBACKS = 1_024;

  // The limits of isBackedUp().
  private static final int BACKLOG = 10_000;
  private static final long BACKLOG_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final ThreadLocal<HelperExecutor> CURRENT = new ThreadLocal<>();

  private final Helpers helpers;
  private final AtomicInteger threads = new AtomicInteger();
  private final AtomicInteger busy = new AtomicInteger();

  /** Made on first use: most pools never need it. */
  private final AtomicReference<@Nullable TimerQueue> timers = new AtomicReference<>();

  private volatile boolean closed;

  /** Set whenever a task returns, and cleared by {@link #tick}. */
  private volatile boolean progressed;

  HelperExecutor(Helpers helpers) {
    this.helpers = helpers;
  }

  TimerQueue timers() {
    if (timers.get() == null) {
      timers.compareAndSet(null, new TimerQueue(null, this::ensureThread));
    }
    return Objects.requireNonNull(timers.get());
  }

  /**
   * Runs an action soon on another thread, and before the pool terminates. If the heap is full this
   * waits, since nobody else would post the action.
   */
  public void post(Runnable action) {
    helpers.guard.hold();
    while (true) {
      try {
        new Held(action).schedule();
        return;
      } catch (Error failure) {
        if (!HeapGuard.pauseIfOutOfMemory(failure)) {
          helpers.guard.release();
          throw failure;
        }
      }
    }
  }

  /** An action for which a hold on the pool's termination has been taken. */
  private final class Held extends HelperTask {
    private final Runnable action;

    Held(Runnable action) {
      super(HelperExecutor.this, 0);
      this.action = action;
    }

    @Override
    protected void run() {
      action.run();
    }

    @Override
    boolean hasHold() {
      return true;
    }
  }

  /**
   * Returns whether a large backlog has been waiting for a second with no thread to come. Whoever
   * posts must then hold its work back, so that memory stays bounded.
   */
  public boolean isBackedUp() {
    TimerQueue queue = timers.get();
    return queue != null
        && threads.get() >= maxThreads()
        && queue.size() >= BACKLOG
        && queue.earliest() < queue.now() - BACKLOG_NANOS;
  }

  private int maxThreads() {
    return this == helpers.callbacks && !progressed ? MAX_BLOCKED_CALLBACKS : MAX_THREADS;
  }

  /** Runs an action here, unless this is the deadline thread, which no user code may delay. */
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
      close();
    }
  }

  /** Lets the threads end as soon as no task is left. */
  void close() {
    closed = true;
    try {
      if (threads.get() > 0) {
        execute(() -> {});
      }
    } catch (Error failure) {
      // With no memory to wake them, they end when their wait times out.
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
    boolean blocked = queue.earliest() < queue.now() - OVERDUE_NANOS && busy.get() >= running;
    int wanted = running;
    if (blocked) {
      boolean doubles = this == helpers.callbacks && !progressed;
      wanted += doubles ? Math.min(running, queue.size()) : 1;
    }
    wanted = Math.min(Math.max(wanted, queue.isEmpty() ? 0 : 1), maxThreads());
    while (running < wanted && tryStartThread(running)) {
      running++;
    }
    progressed = false;
    return busy.get() > 0 || (threads.get() == 0 && !queue.isEmpty());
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
        Thread.interrupted(); // Left by a callback.
      }
    } finally {
      // Decrement and then check the queue; a producer adds and then checks the count.
      if (threads.decrementAndGet() == 0 && !timers().isEmpty()) {
        ensureThread();
      } else if (closed) {
        close();
      }
    }
  }

  private boolean runNext() {
    Timer due;
    try {
      CURRENT.set(this);
      due = timers().await(closed ? 0 : KEEP_ALIVE_NANOS, true);
    } catch (Throwable failure) {
      return mayRetry(failure);
    }
    if (due != null) {
      run((HelperTask) due);
    }
    return due != null;
  }

  private void run(HelperTask task) {
    busy.incrementAndGet();
    if (!closed) {
      helpers.maintenance.request();
    }
    if (this == helpers.deadlines) {
      helpers.guard.hold(); // So that the pool cannot end between a time-out and its report.
    }
    boolean held = this == helpers.deadlines || task.hasHold();
    try {
      while (!tryRun(task, held)) {
        // It ran out of memory.
      }
    } finally {
      if (held) {
        helpers.guard.release();
      }
      if (!progressed) {
        progressed = true;
      }
      busy.decrementAndGet();
    }
  }

  private boolean tryRun(HelperTask task, boolean held) {
    try {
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
      // Other tasks need this thread.
    }
    return false;
  }
}
