package dev.millrace.engine;

import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Fires one pool's {@link Alarm}s on a daemon thread that exists only while there are some. If an
 * alarm blocks that thread, the housekeeper adds another.
 *
 * <p>Invariant: while an alarm is pending, there is a thread or the pool is being watched.
 */
final class Notifier {
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final long OVERDUE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
  private static final int MAX_THREADS = 16;

  private static final ThreadLocal<Notifier> CURRENT = new ThreadLocal<>();

  private final Engine engine;
  private final ThreadFactory threadFactory;
  private final AtomicInteger threads = new AtomicInteger();
  private final AtomicInteger firing = new AtomicInteger();
  private final AtomicLong fired = new AtomicLong();

  /** The value of {@code fired} at the last look. */
  private volatile long firedBefore;

  /** Made on first use: most pools never need it. */
  private final AtomicReference<@Nullable TimerQueue> timers = new AtomicReference<>();

  private volatile boolean closed;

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

  /** Runs an action soon, on another thread. Callers bound their own posts. */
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
    if (threads.get() > 0) {
      postAlways(() -> {});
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
    // Callbacks may wait for one that is queued behind them. So while none ends, there is no cap.
    long ended = fired.get();
    boolean mayGrow = running < MAX_THREADS || (this == engine.callbacks && ended == firedBefore);
    firedBefore = ended;
    if ((heldUp && mayGrow) || (running == 0 && !queue.isEmpty())) {
      tryStartThread(running);
    }
    return firing.get() > 0 || (threads.get() == 0 && !queue.isEmpty());
  }

  private void ensureThread() {
    if (threads.get() == 0) {
      tryStartThread(0);
    }
  }

  private void tryStartThread(int running) {
    if (threads.compareAndSet(running, running + 1)) {
      try {
        Objects.requireNonNull(threadFactory.newThread(this::serve)).start();
      } catch (Throwable noThread) {
        threads.decrementAndGet();
        engine.watch.ensureWatched();
      }
    }
  }

  boolean isCurrentThread() {
    return CURRENT.get() == this;
  }

  private void serve() {
    CURRENT.set(this);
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
    Timer due = timers().await(closed ? 0 : LINGER_NANOS, true);
    if (due != null) {
      fire((Alarm) due);
    }
    return due != null;
  }

  private void fire(Alarm alarm) {
    firing.incrementAndGet();
    try {
      if (!closed) {
        engine.watch.ensureWatched();
      }
      if (this == engine.alarms) {
        // So that the pool cannot terminate between a time-out and its report.
        engine.lifecycle.runHeld(alarm::fire);
      } else {
        alarm.fire();
      }
    } catch (Throwable failure) {
      engine.failures.escaped("A notification", failure);
    } finally {
      fired.incrementAndGet();
      firing.decrementAndGet();
    }
  }
}
