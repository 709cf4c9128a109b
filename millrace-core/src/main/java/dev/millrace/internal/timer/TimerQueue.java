package dev.millrace.internal.timer;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.support.StackGuard;
import java.util.ArrayList;
import java.util.Collections;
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
 *
 * <p>On a {@link ManualTime}, times are the clock's own. No consumer then parks until a deadline:
 * the queue's {@link TimerGate} says when one may poll, and wakes it.
 */
public final class TimerQueue {
  /** Later than every deadline; as a time-out, none. */
  public static final long NEVER = Long.MAX_VALUE;

  private static final int MAX_STRIPES = 16;

  /** An injected clock does not say when it jumps, so a leader reads it this often. */
  private static final long INJECTED_CLOCK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** {@code Backoff} then allows a timer twice the time of a plain task. */
  private static final int PROGRESS_PER_TIMER = 2;

  private final @Nullable LongSupplier clock;
  private final long origin;

  /** Null unless the clock is manual. */
  private final @Nullable TimerGate gate;

  private final Runnable onNoConsumer;
  private final Stripe[] stripes;
  final LeaderFollowers consumers = new LeaderFollowers();

  /** Rises as timers are taken. Consumers write it without a lock, so it may miss some. */
  private final PaddedLong progress = new PaddedLong();

  /** Written with every stripe locked. The stripes' quotas never add up to more. */
  private volatile int capacity = Integer.MAX_VALUE;

  /** Set by a leader that stays parked past its own time-out, only because timers are pending. */
  private volatile boolean leaderPastTimeout;

  /**
   * Creates an empty queue with no bound.
   *
   * @param clock nanoseconds, or null for the system's
   * @param onNoConsumer called, under no lock, when a timer is pending and no consumer waits. It
   *     must not throw for lack of memory, or a consumer would lose the timer that it has taken.
   */
  public TimerQueue(@Nullable LongSupplier clock, Runnable onNoConsumer) {
    this.clock = clock;
    this.onNoConsumer = onNoConsumer;
    this.gate = clock instanceof ManualTime manual ? new TimerGate(this, manual) : null;
    this.origin = clock == null ? System.nanoTime() : gate == null ? clock.getAsLong() : 0;
    int cpus = Runtime.getRuntime().availableProcessors();
    // An injected clock may stand still, and then cannot order ties between stripes.
    stripes =
        new Stripe[clock == null ? Math.min(Integer.highestOneBit(2 * cpus), MAX_STRIPES) : 1];
    for (int i = 0; i < stripes.length; i++) {
      stripes[i] = new Stripe();
    }
  }

  /** Returns false if the clock is injected. */
  public boolean hasSystemClock() {
    return clock == null;
  }

  /** Returns the gate, or null unless the clock is manual. */
  public @Nullable TimerGate gate() {
    return gate;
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
    assert deadline != NEVER : "the queue would seem empty";
    if (!store(timer, true)) {
      return false;
    }
    if (gate != null) {
      gate.added(deadline);
    }
    ensureLeader(deadline);
    return true;
  }

  /**
   * Puts a periodic timer back, even into a full queue. It keeps its place among ties. If the heap
   * is full this waits, since nobody else would put it back.
   */
  public void requeue(Timer timer) {
    long deadline = timer.deadline();
    while (true) {
      try {
        store(timer, false);
        break;
      } catch (Error failure) {
        HeapGuard.pauseOrThrow(failure);
      }
    }
    ensureLeader(deadline);
  }

  private boolean store(Timer timer, boolean isNew) {
    // Consumers all take from the earliest stripe, so they gain nothing from stripes of their own.
    Stripe own = stripes[isNew ? (int) Thread.currentThread().getId() & (stripes.length - 1) : 0];
    return own.tryAdd(timer, isNew) || rebalanceAndAdd(0, own, timer, isNew);
  }

  /**
   * Locks the stripes from {@code next} on, and redistributes the free capacity, half of it to the
   * stripe that has used up its quota.
   */
  private boolean rebalanceAndAdd(int next, Stripe own, Timer timer, boolean isNew) {
    if (next < stripes.length) {
      synchronized (stripes[next]) {
        return rebalanceAndAdd(next + 1, own, timer, isNew);
      }
    }
    StackGuard.checkForSteps();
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
  }

  /** Returns the bound on pending timers. */
  public int capacity() {
    return capacity;
  }

  /** Changes the bound. Timers that are pending stay. */
  public void setCapacity(int capacity) {
    setCapacity(0, capacity);
  }

  /** Locks the stripes from {@code next} on, and takes back their quotas. */
  private void setCapacity(int next, int capacity) {
    if (next == stripes.length) {
      this.capacity = capacity;
      return;
    }
    synchronized (stripes[next]) {
      stripes[next].quota = 0;
      setCapacity(next + 1, capacity);
    }
  }

  /** Makes sure that a consumer is awake by the deadline, or reports that none waits. */
  void ensureLeader(long deadline) {
    if (gate != null && !canPoll()) {
      return; // The gate calls this again when that changes.
    }
    if (!consumers.leaderWakesBy(deadline) && !consumers.anySpinning() && !consumers.wakeLeader()) {
      onNoConsumer.run();
    }
  }

  /** Removes a timer, and returns whether it was pending. */
  public boolean remove(Timer timer) {
    // A periodic timer can move to another stripe before we have the lock.
    while (timer.container() instanceof TimerContainer container) {
      if (container.stripe.remove(timer)) {
        if (leaderPastTimeout && isEmpty()) {
          consumers.wakeLeader();
        }
        return true;
      }
    }
    return false;
  }

  /** Removes and returns the first timer if it is due. */
  public @Nullable Timer poll() {
    try {
      return pollDue();
    } finally {
      ensureLeader(earliest());
    }
  }

  /** The caller must then make sure that there is a leader: this may have counted as a spinner. */
  private @Nullable Timer pollDue() {
    return gate == null ? pollFirst() : gate.poll();
  }

  @Nullable Timer pollFirst() {
    while (true) {
      long progressBefore = progress.getOpaque();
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
      if (!hasPassed(bestTime, best)) {
        return null;
      }
      Timer timer = bestTime < secondTime ? best.poll(bestTime, null) : pollTie(bestTime);
      if (timer != null) {
        progress.setOpaque(progress.getOpaque() + PROGRESS_PER_TIMER);
        return timer;
      }
      if (progress.getOpaque() != progressBefore) {
        consumers.backOff(progress); // Another consumer was quicker.
      }
    }
  }

  /** Reads the clock only if the stripe's last reading does not decide. */
  private boolean hasPassed(long time, Stripe stripe) {
    if (time == NEVER || time <= stripe.passed) {
      return time != NEVER;
    }
    long now = now();
    if (time <= now) {
      stripe.passed = now;
    }
    return time <= now;
  }

  /** Several stripes have the same earliest time, so only their sequence numbers can decide. */
  private @Nullable Timer pollTie(long time) {
    Stripe owner = stripes[0];
    Timer first = null;
    for (Stripe stripe : stripes) {
      Timer timer = stripe.earliest() == time ? stripe.peek(time) : null;
      if (timer != null && (first == null || timer.sequence() < first.sequence())) {
        first = timer;
        owner = stripe;
      }
    }
    return first == null ? null : owner.poll(time, first);
  }

  /**
   * Waits for a timer to fall due. Returns null at a time-out, or at an interrupt, which stays set.
   *
   * @param stayAsLeader whether to ignore the time-out while the caller is the leader and timers
   *     are pending, so that a long delay takes one wait
   */
  public @Nullable Timer await(long nanos, boolean stayAsLeader) {
    return await(nanos, stayAsLeader, null);
  }

  /** As {@link #await(long, boolean)}, with a brief wait before each park. */
  public @Nullable Timer await(long nanos, boolean stayAsLeader, @Nullable BriefWait briefWait) {
    long deadline = Deadline.after(nanos);
    try {
      for (boolean parks = false; ; parks = !parks) {
        Timer timer = pollDue();
        if (timer != null || Thread.currentThread().isInterrupted()) {
          return timer;
        }
        if (briefWait != null && !parks) {
          briefWait.await(deadline);
        } else if (!park(now(), Deadline.remainingNanos(deadline), stayAsLeader)) {
          return null;
        }
      }
    } finally {
      // We may have been the leader, and our task may block.
      ensureLeader(earliest());
    }
  }

  /** Parks once, as leader or follower. Returns false if the caller should give up instead. */
  private boolean park(long now, long remaining, boolean stayAsLeader) {
    StackGuard.checkForSection();
    boolean isLeader = consumers.register();
    try {
      if (!isLeader) {
        ensureLeader(earliest()); // A timer that came during a brief wait has woken nobody.
      }
      long nanos = isLeader ? leaderParkNanos(now, remaining, stayAsLeader) : remaining;
      if (gate != null) {
        gate.time.wakeAdvancer();
      }
      if (nanos == NEVER) {
        LockSupport.park(this);
      } else {
        LockSupport.parkNanos(this, nanos);
      }
      return nanos > 0;
    } finally {
      if (isLeader) {
        leaderPastTimeout = false;
      }
      consumers.deregister();
    }
  }

  /** Returns how long the leader parks, and publishes when it will wake. */
  private long leaderParkNanos(long now, long remaining, boolean stayAsLeader) {
    long first = earliest();
    long nanos = remaining;
    if (first != NEVER) {
      long delay = gate == null ? Math.max(first - now, 1) : canPoll() ? 1 : NEVER;
      nanos = stayAsLeader ? delay : Math.min(delay, remaining);
      if (nanos > remaining) {
        // Paired with the read in remove(): either it sees the flag, or we see the queue empty.
        leaderPastTimeout = true;
        nanos = isEmpty() ? 1 : nanos;
      }
    }
    if (gate != null) {
      return nanos;
    } else if (clock != null) {
      consumers.setWakeTime(first);
      return first == NEVER ? nanos : Math.min(nanos, INJECTED_CLOCK_NANOS);
    }
    consumers.setWakeTime(nanos == NEVER ? NEVER : after(now, nanos));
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

  /** Returns how long to wait, in real time, before checking whether {@code time} has come. */
  public long realNanosUntil(long time) {
    return clock == null ? time - now() : INJECTED_CLOCK_NANOS;
  }

  /** Returns whether a timer may be due. */
  public boolean hasDue() {
    long first = earliest();
    return first != NEVER && first <= now();
  }

  /** Returns whether a timer may be due, and no gate holds it back. */
  public boolean canPoll() {
    return (gate == null || !gate.isClosed()) && hasDue();
  }

  /** As {@link #hasDue}, but exact. It is for an injected clock, which has one stripe. */
  boolean firstIsDue() {
    return hasDue() && stripes[0].peek(now()) != null;
  }

  /** Returns how many consumers are waiting. None of those holds a timer. */
  public int waitingConsumers() {
    return consumers.count();
  }

  /** Returns whether no timer is pending. */
  public boolean isEmpty() {
    return earliest() == NEVER;
  }

  /** Returns whether a consumer is waiting. */
  public boolean hasWaitingConsumer() {
    return consumers.anyWaiting() || consumers.anySpinning() || consumers.hasStandby();
  }

  /** Returns how many timers are pending; approximate while they change. */
  public int size() {
    int size = 0;
    for (Stripe stripe : stripes) {
      size += stripe.size();
    }
    return size;
  }

  /** Returns the first timer, due or not. */
  public @Nullable Timer peek() {
    List<Timer> candidates = copy(true);
    return candidates.isEmpty() ? null : Collections.min(candidates, Timer::compare);
  }

  /** Returns the pending timers, in no order. */
  public List<Timer> snapshot() {
    return copy(false);
  }

  private List<Timer> copy(boolean firstOnly) {
    List<Timer> timers = new ArrayList<>();
    for (Stripe stripe : stripes) {
      stripe.copyTo(timers, firstOnly);
    }
    return timers;
  }
}
