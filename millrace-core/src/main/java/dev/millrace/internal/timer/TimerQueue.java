package dev.millrace.internal.timer;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds timers, and gives each out when it is due: in deadline order, ties in order of arrival.
 *
 * <p>Producers are spread over {@link Stripe}s, and adding or removing takes constant time. A
 * consumer takes from the stripe that is earliest. The stripes share no counter: each has a quota
 * of the capacity, and ties between them go by the time of arrival. Times count from the queue's
 * creation, so they are never negative and compare directly, wherever the clock wraps round.
 */
public final class TimerQueue {
  /** Later than every deadline; as a time-out, none. */
  public static final long NEVER = Long.MAX_VALUE;

  private static final int MAX_STRIPES = 16;

  /** An injected clock does not say when it jumps, so a leader looks at it this often. */
  private static final long INJECTED_CLOCK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private final @Nullable LongSupplier clock;
  private final long origin;
  private final Runnable whenUnattended;
  private final Stripe[] stripes;
  private final Watchers watchers = new Watchers();

  /** Written with every stripe locked. The stripes' quotas never add up to more. */
  private volatile int capacity = Integer.MAX_VALUE;

  /** Set by a leader that sleeps past its own time-out, only because timers are pending. */
  private volatile boolean overstaying;

  /**
   * Creates an empty queue with no bound.
   *
   * @param clock nanoseconds, or null for the system's
   * @param whenUnattended called, under no lock, when a timer is pending and no consumer waits. It
   *     must not throw for lack of memory, or a consumer would lose the timer that it has taken.
   */
  public TimerQueue(@Nullable LongSupplier clock, Runnable whenUnattended) {
    this.clock = clock;
    this.whenUnattended = whenUnattended;
    this.origin = clock == null ? System.nanoTime() : clock.getAsLong();
    int cpus = Runtime.getRuntime().availableProcessors();
    // An injected clock may stand still, and then cannot order ties between stripes.
    stripes =
        new Stripe[clock == null ? Math.min(Integer.highestOneBit(2 * cpus), MAX_STRIPES) : 1];
    for (int i = 0; i < stripes.length; i++) {
      stripes[i] = new Stripe();
    }
  }

  /** Initialises the classes that a queue needs, for a caller that makes its queue on first use. */
  public static void preload() {
    new StripeLock().lock();
  }

  /** Returns the time. */
  public long now() {
    return (clock == null ? System.nanoTime() : clock.getAsLong()) - origin;
  }

  /** Adds a delay to a time. A negative delay counts as none, and a huge one cannot overflow. */
  public static long after(long time, long delayNanos) {
    long sum = time + Math.max(delayNanos, 0);
    return sum < time || sum == NEVER ? NEVER - 1 : sum;
  }

  /** Adds a new timer, unless the queue is full. */
  public boolean add(Timer timer) {
    long deadline = timer.deadline();
    if (!store(timer, true)) {
      return false;
    }
    attendTo(deadline);
    return true;
  }

  /**
   * Puts a periodic timer back, even into a full queue. It keeps its place among ties. If the heap
   * is full this waits, since nobody else would put it back.
   */
  public void addAgain(Timer timer) {
    long deadline = timer.deadline();
    while (true) {
      try {
        store(timer, false);
        break;
      } catch (Error failure) {
        HeapGuard.pauseOrThrow(failure);
      }
    }
    attendTo(deadline);
  }

  private boolean store(Timer timer, boolean isNew) {
    Stripe own = stripes[(int) Thread.currentThread().getId() & (stripes.length - 1)];
    return own.tryAdd(timer, isNew) || shareOutAndAdd(own, timer, isNew);
  }

  /** Shares out the free room anew, half of it to the stripe that has run out. */
  private boolean shareOutAndAdd(Stripe own, Timer timer, boolean isNew) {
    lockAll();
    try {
      int free = Math.max(capacity - size(), 0);
      int share = free / 2 / stripes.length;
      for (Stripe stripe : stripes) {
        stripe.quota = free == 0 ? 0 : stripe.size() + share;
      }
      own.quota += free - share * stripes.length;
      if (free == 0 && isNew) {
        return false;
      }
      own.addLocked(timer, isNew);
      return true;
    } finally {
      unlockAll();
    }
  }

  /** Returns the bound on pending timers. */
  public int capacity() {
    return capacity;
  }

  /** Changes the bound. Timers that are pending stay. */
  public void setCapacity(int capacity) {
    lockAll();
    this.capacity = capacity;
    for (Stripe stripe : stripes) {
      stripe.quota = 0;
    }
    unlockAll();
  }

  private void lockAll() {
    StackGuard.checkForSection();
    for (Stripe stripe : stripes) {
      stripe.lock();
    }
  }

  private void unlockAll() {
    for (Stripe stripe : stripes) {
      stripe.unlock();
    }
  }

  private void attendTo(long deadline) {
    if (!watchers.covers(deadline) && !watchers.alert()) {
      whenUnattended.run();
    }
  }

  /** Removes a timer, and returns whether it was pending. */
  public boolean remove(Timer timer) {
    // A periodic timer can move to another stripe between the look and the lock.
    while (timer.container() instanceof Place place) {
      if (place.stripe.remove(timer)) {
        if (overstaying && isEmpty()) {
          watchers.alert();
        }
        return true;
      }
    }
    return false;
  }

  /** Removes and returns the first timer if it is due. */
  public @Nullable Timer poll() {
    Timer timer = isEmpty() ? null : pollDue(now());
    if (timer != null) {
      attendTo(earliest());
    }
    return timer;
  }

  private @Nullable Timer pollDue(long now) {
    while (true) {
      Stripe best = stripes[0];
      long bestTime = NEVER;
      long secondTime = NEVER;
      for (Stripe stripe : stripes) {
        long time = stripe.earliest();
        secondTime = Math.min(secondTime, Math.max(time, bestTime));
        if (time < bestTime) {
          best = stripe;
          bestTime = time;
        }
      }
      if (bestTime > now) {
        return null;
      }
      Timer timer = bestTime < secondTime ? best.poll(Math.min(now, secondTime - 1)) : pollTie(now);
      if (timer != null) {
        return timer;
      }
    }
  }

  /** Several stripes claim the same time, so only their sequence numbers can decide. */
  private @Nullable Timer pollTie(long now) {
    lockAll();
    try {
      Stripe owner = stripes[0];
      Timer first = null;
      for (Stripe stripe : stripes) {
        Timer timer = stripe.firstDueLocked(now);
        if (timer != null && (first == null || Timer.compare(timer, first) < 0)) {
          first = timer;
          owner = stripe;
        }
      }
      if (first != null) {
        owner.removeLocked(first);
      }
      return first;
    } finally {
      unlockAll();
    }
  }

  /**
   * Waits for a timer to fall due. Returns null at a time-out, or at an interrupt, which stays set.
   *
   * @param stayOnWatch whether to outstay the time-out for as long as the caller is the one who
   *     watches pending timers; that makes a long delay one wait
   */
  public @Nullable Timer await(long nanos, boolean stayOnWatch) {
    long start = System.nanoTime();
    try {
      while (true) {
        long now = now();
        Timer timer = pollDue(now);
        if (timer != null || Thread.currentThread().isInterrupted()) {
          return timer;
        }
        long patience = nanos == NEVER ? NEVER : nanos - (System.nanoTime() - start);
        if (!sleep(now, patience, stayOnWatch)) {
          return null;
        }
      }
    } finally {
      // We may have been the leader, and what we run next may block.
      attendTo(earliest());
    }
  }

  /** Sleeps once, as leader or follower. Returns false if the caller should give up instead. */
  private boolean sleep(long now, long patience, boolean stayOnWatch) {
    StackGuard.checkForSection();
    boolean leads = watchers.enlist();
    try {
      long nanos = leads ? planAsLeader(now, patience, stayOnWatch) : patience;
      if (nanos == NEVER) {
        LockSupport.park(this);
      } else {
        LockSupport.parkNanos(this, nanos);
      }
      return nanos > 0;
    } finally {
      if (leads) {
        overstaying = false;
      }
      watchers.leave();
    }
  }

  private long planAsLeader(long now, long patience, boolean stayOnWatch) {
    long first = earliest();
    long nanos = patience;
    if (first != NEVER) {
      long delay = Math.max(first - now, 1);
      nanos = stayOnWatch ? delay : Math.min(delay, patience);
      if (nanos > patience) {
        // Paired with the read in remove(): either it sees the flag, or we see the queue empty.
        overstaying = true;
        nanos = isEmpty() ? 1 : nanos;
      }
    }
    if (clock != null) {
      watchers.plan(first);
      return first == NEVER ? nanos : Math.min(nanos, INJECTED_CLOCK_NANOS);
    }
    watchers.plan(nanos == NEVER ? NEVER : after(now, nanos));
    return nanos;
  }

  /** Returns a time before which nothing is due; {@link #NEVER} only when empty. */
  public long earliest() {
    long earliest = NEVER;
    for (Stripe stripe : stripes) {
      earliest = Math.min(earliest, stripe.earliest());
    }
    return earliest;
  }

  /** Returns how long to wait, in real time, before looking whether {@code time} has come. */
  public long realNanosUntil(long time) {
    return clock == null ? time - now() : INJECTED_CLOCK_NANOS;
  }

  /** Returns whether no timer is pending. */
  public boolean isEmpty() {
    return earliest() == NEVER;
  }

  /** Returns whether a consumer is waiting. */
  public boolean isAttended() {
    return watchers.anyAsleep();
  }

  /** Returns how many timers are pending; under change, roughly. */
  public int size() {
    int size = 0;
    for (Stripe stripe : stripes) {
      size += stripe.size();
    }
    return size;
  }

  /** Returns the first timer, due or not. */
  public @Nullable Timer peek() {
    Timer first = null;
    for (Stripe stripe : stripes) {
      Timer timer = stripe.first();
      if (timer != null && (first == null || Timer.compare(timer, first) < 0)) {
        first = timer;
      }
    }
    return first;
  }

  /** Returns the pending timers, in no order. */
  public List<Timer> snapshot() {
    List<Timer> timers = new ArrayList<>();
    for (Stripe stripe : stripes) {
      stripe.copyTo(timers);
    }
    return timers;
  }
}
