package dev.millrace.engine;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Fires one pool's {@link Alarm}s on a daemon thread that exists only while there are some. If an
 * alarm blocks that thread, the housekeeper adds another. An alarm that runs out of memory is fired
 * again after a pause, and nothing that is thrown ends a thread.
 *
 * <p>Invariant: while an alarm is pending, there is a thread or the pool is being watched.
 */
final class Notifier {
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long OVERDUE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
  private static final int MAX_THREADS = 16;

  /** Callbacks may wait for each other, so they get more threads for as long as none returns. */
  private static final int MAX_BLOCKED_CALLBACKS = 1_024;

  /** See {@link #isBackedUp}. */
  private static final int BACKLOG = 10_000;

  private static final long BACKLOG_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final ThreadLocal<Notifier> CURRENT = new ThreadLocal<>();

  private final Engine engine;
  private final ThreadFactory threadFactory;
  private final AtomicInteger threads = new AtomicInteger();
  private final AtomicInteger firing = new AtomicInteger();

  /** Made on first use: most pools never need it. */
  private final AtomicReference<@Nullable TimerQueue> timers = new AtomicReference<>();

  private volatile boolean closed;

  /** Set whenever an alarm returns, and cleared by {@link #look}. */
  private volatile boolean progressed;

  Notifier(Engine engine) {
    this.engine = engine;
    String name = engine.name + "-notifier";
    this.threadFactory =
        new CleanThreadFactory(() -> name, true, Thread.currentThread().getContextClassLoader());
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
  void post(Runnable action) {
    engine.lifecycle.hold();
    while (true) {
      try {
        new Held(action).arm();
        return;
      } catch (Error failure) {
        if (!HeapGuard.pauseIfOutOfMemory(failure)) {
          engine.lifecycle.release();
          throw failure;
        }
      }
    }
  }

  /** An action for which a hold on the pool's termination has been taken. */
  private final class Held extends Alarm {
    private final Runnable action;

    Held(Runnable action) {
      super(Notifier.this, 0);
      this.action = action;
    }

    @Override
    void fire() {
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
  boolean isBackedUp() {
    TimerQueue queue = timers.get();
    return queue != null
        && threads.get() >= maxThreads()
        && queue.size() >= BACKLOG
        && queue.earliest() < queue.now() - BACKLOG_NANOS;
  }

  private int maxThreads() {
    return this == engine.callbacks && !progressed ? MAX_BLOCKED_CALLBACKS : MAX_THREADS;
  }

  /** Runs an action soon on another thread. The caller bounds its own posts. */
  void postAlways(Runnable action) {
    Alarm.of(this, 0, action).arm();
  }

  /** Posts a chore, unless the last one that was posted under this flag is still under way. */
  void postOnce(AtomicBoolean posted, Runnable chore) {
    if (!posted.compareAndSet(false, true)) {
      return;
    }
    try {
      postAlways(
          () -> {
            try {
              chore.run();
            } finally {
              posted.set(false);
            }
          });
    } catch (Throwable outOfMemory) {
      posted.set(false);
      throw outOfMemory;
    }
  }

  void remove(Alarm alarm) {
    if (timers().remove(alarm) && closed) {
      close();
    }
  }

  /** Lets the threads end as soon as no alarm is left. */
  void close() {
    closed = true;
    try {
      if (threads.get() > 0) {
        postAlways(() -> {});
      }
    } catch (Error failure) {
      // With no memory to wake them, they end when their wait times out.
      HeapGuard.throwUnlessOutOfMemory(failure);
    }
  }

  /** For the housekeeper: adds a thread if alarms are held up. Returns whether to look again. */
  boolean look() {
    TimerQueue queue = timers.get();
    if (queue == null) {
      return false;
    }
    int running = threads.get();
    boolean heldUp = queue.earliest() < queue.now() - OVERDUE_NANOS && firing.get() >= running;
    int wanted = running;
    if (heldUp) {
      boolean doubles = this == engine.callbacks && !progressed;
      wanted += doubles ? Math.min(running, queue.size()) : 1;
    }
    wanted = Math.min(Math.max(wanted, queue.isEmpty() ? 0 : 1), maxThreads());
    while (running < wanted && tryStartThread(running)) {
      running++;
    }
    progressed = false;
    return firing.get() > 0 || (threads.get() == 0 && !queue.isEmpty());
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
      Objects.requireNonNull(threadFactory.newThread(this::serve)).start();
      return true;
    } catch (Throwable noThread) {
      threads.decrementAndGet();
      engine.watch.ensureWatched();
      return false;
    }
  }

  boolean isCurrentThread() {
    return CURRENT.get() == this;
  }

  private void serve() {
    try {
      while (fireNext()) {
        Thread.interrupted(); // Left by a callback.
      }
    } finally {
      // Uncount, then look; a producer adds, then counts the threads.
      if (threads.decrementAndGet() == 0 && !timers().isEmpty()) {
        ensureThread();
      } else if (closed) {
        close();
      }
    }
  }

  private boolean fireNext() {
    Timer due;
    try {
      CURRENT.set(this);
      due = timers().await(closed ? 0 : LINGER_NANOS, true);
    } catch (Throwable failure) {
      return mayRetry(failure);
    }
    if (due != null) {
      fire((Alarm) due);
    }
    return due != null;
  }

  private void fire(Alarm alarm) {
    firing.incrementAndGet();
    if (!closed) {
      engine.watch.ensureWatched();
    }
    if (this == engine.alarms) {
      engine.lifecycle.hold(); // So that the pool cannot end between a time-out and its report.
    }
    boolean held = this == engine.alarms || alarm.hasHold();
    try {
      while (!tryFire(alarm, held)) {
        // It ran out of memory.
      }
    } finally {
      if (held) {
        engine.lifecycle.release();
      }
      if (!progressed) {
        progressed = true;
      }
      firing.decrementAndGet();
    }
  }

  private boolean tryFire(Alarm alarm, boolean held) {
    try {
      if (held) {
        engine.lifecycle.enter();
      }
      alarm.fire();
      return true;
    } catch (Throwable failure) {
      return !mayRetry(failure);
    } finally {
      if (held) {
        engine.lifecycle.leave();
      }
    }
  }

  /** Pauses and returns true if the heap was full; reports any other failure. */
  private boolean mayRetry(Throwable failure) {
    if (HeapGuard.pauseIfOutOfMemory(failure)) {
      return true;
    }
    try {
      engine.failures.escaped("A notification", failure);
    } catch (Throwable outOfMemory) {
      // Even the string above is allocated on first use, and other alarms need this thread.
    }
    return false;
  }
}
