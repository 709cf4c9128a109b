package dev.millrace.internal.timer;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The time of a manual clock, and the threads that wait for it. Only the {@link Advancer} moves it.
 *
 * <p>Invariant: it starts at zero, never goes back, and never passes {@link #MAX}. The monitor
 * guards the alarms.
 */
public final class ManualTime implements LongSupplier {
  /** Just before the deadline of a timer whose delay has overflowed. */
  static final long MAX = TimerQueue.NEVER - 2;

  private volatile long now;

  /** The thread that is advancing the clock, if any. */
  volatile @Nullable Thread advancing;

  /** In the order in which they were set. */
  private final Set<Alarm> alarms = new LinkedHashSet<>();

  private final Map<Thread, BooleanSupplier> waits = new ConcurrentHashMap<>();
  private final AtomicLong waitsBegun = new AtomicLong();

  /** A thread's wait for a time: set, perhaps rung, and then closed by that thread. */
  public final class Alarm {
    private final Thread thread = Thread.currentThread();
    private final long deadline;
    private final Runnable wake;
    private volatile boolean rung;

    private Alarm(long deadline, Runnable wake) {
      this.deadline = deadline;
      this.wake = wake;
    }

    public boolean hasRung() {
      return rung;
    }

    /** The clock stands still from the ring until this call. */
    public void close() {
      synchronized (ManualTime.this) {
        alarms.remove(this);
      }
    }
  }

  @Override
  public long getAsLong() {
    return now;
  }

  void moveTo(long time) {
    now = Math.max(now, time);
  }

  /** Sets an alarm for the calling thread. The advancing thread calls {@code wake}. */
  public synchronized Alarm setAlarm(long delayNanos, Runnable wake) {
    Alarm alarm = new Alarm(TimerQueue.after(now, delayNanos), wake);
    alarms.add(alarm);
    return alarm;
  }

  /** Returns whether a thread has an alarm that it has not closed. */
  public synchronized boolean hasAlarm(Thread thread) {
    return alarms.stream().anyMatch(alarm -> alarm.thread == thread);
  }

  synchronized boolean isRinging() {
    return !alarms.isEmpty() && alarms.stream().anyMatch(Alarm::hasRung);
  }

  /** Returns the deadline of the first alarm that has not rung, or NEVER. */
  synchronized long nextAlarm() {
    long next = TimerQueue.NEVER;
    for (Alarm alarm : alarms) {
      next = alarm.rung ? next : Math.min(next, alarm.deadline);
    }
    return next;
  }

  /** Rings the alarms that are due. */
  void ring() {
    List<Alarm> due;
    synchronized (this) {
      due = alarms.stream().filter(alarm -> alarm.deadline <= now).toList();
    }
    for (Alarm alarm : due) {
      alarm.rung = true;
      alarm.wake.run();
    }
  }

  /** Blocks until the clock has been advanced by the given time. */
  public void sleep(long nanos) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    } else if (nanos == 0) {
      return;
    }
    Thread thread = Thread.currentThread();
    Alarm alarm = setAlarm(nanos, () -> LockSupport.unpark(thread));
    try {
      beginWait(() -> !alarm.rung);
      while (!alarm.rung) {
        LockSupport.park(this);
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
      }
    } finally {
      endWait();
      alarm.close();
    }
  }

  /**
   * Announces that the calling thread is about to park while a condition holds, and that only the
   * clock or a task of its pools can end that. It must then call {@link #endWait}.
   */
  public void beginWait(BooleanSupplier isPending) {
    waitsBegun.incrementAndGet();
    waits.put(Thread.currentThread(), isPending);
    wakeAdvancer();
  }

  public void endWait() {
    waits.remove(Thread.currentThread());
  }

  /** Returns whether a thread has announced a wait whose condition still holds. */
  public boolean isWaiting(Thread thread) {
    BooleanSupplier isPending = waits.get(thread);
    return isPending != null && isPending.getAsBoolean();
  }

  long waitsBegun() {
    return waitsBegun.get();
  }

  /** Hints that the pools may have settled. The advancing thread also polls. */
  void wakeAdvancer() {
    LockSupport.unpark(advancing);
  }
}
