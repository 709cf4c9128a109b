package dev.millrace.internal.timer;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Text;
import dev.millrace.internal.wait.Poller;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Moves a manual clock as a discrete-event simulation does: it waits until its pools have settled,
 * jumps to the next deadline, lets one timer fire, and repeats.
 *
 * <p>The pools have <em>settled</em> when none of their threads will do anything until the clock
 * moves. No lock stops them all, so they are scanned twice, between two reads of their progress. A
 * thread that hands work to a part that has already been scanned then ends its task or announces a
 * wait, and both count as progress.
 *
 * <p>One thread advances at a time, under the lock.
 */
public final class Advancer {
  /** How many times the limit a whole advance may take. */
  private static final int LIMITS_PER_ADVANCE = 6;

  /** Up to this many steps at one instant each renew the limit. More may be an endless loop. */
  private static final int RENEWING_STEPS = 1_000;

  /** A pool on the clock. Except for {@link #isOwnThread}, calls are made under the lock. */
  public interface Pool {
    /** Returns the gates of its timer queues, in the order in which they win a tie. */
    List<TimerGate> gates();

    /** Returns whether the pool cannot settle while the calling thread waits. */
    boolean isOwnThread();

    /** Returns a number that rises whenever a task or a helper's action ends. */
    long progress();

    long tasksEnded();

    /** Returns whether each of its threads is idle or blocked, and none is about to get work. */
    boolean isQuiet(Phase phase);

    /** Returns whether the threads that looked blocked are, and have not just been released. */
    boolean confirmBlocked();

    /** Makes the reports that the pool would put off, and returns whether there were any. */
    boolean flushReports();

    /** Returns what is running or due, or an empty string. */
    String describeWork();
  }

  /** Where an advance is, which decides what it may leave blocked. */
  public enum Phase {
    /** The clock has not moved yet. */
    FIRST,
    MOVING,
    /** Nothing more falls due, so the tasks that the advance has started get longer to end. */
    LAST,
    /** The clock will not move, so a task need only be parked. */
    STANDING
  }

  public final ManualTime time;
  private final ReentrantLock lock = new ReentrantLock();
  private final List<WeakReference<Pool>> members = new CopyOnWriteArrayList<>();
  private final Poller poller = new Poller();

  private volatile long patienceNanos = TimeUnit.SECONDS.toNanos(1);
  private volatile long limitNanos = TimeUnit.SECONDS.toNanos(10);

  // Guarded by the lock. A step is a timer that fires or a task that ends.
  private long advanceBegan;
  private long limitBegan;
  private long fired;
  private long lastSteps;
  private int renewals;

  public Advancer(ManualTime time) {
    this.time = time;
  }

  public void setPatience(long patienceNanos, long limitNanos) {
    this.patienceNanos = patienceNanos;
    this.limitNanos = limitNanos;
  }

  /** Returns the real time after which a waiting task counts as blocked. */
  public long patienceNanos() {
    return patienceNanos;
  }

  /** Returns the same for a task that the advance has started, once nothing more falls due. */
  public long lastPatienceNanos() {
    return limitNanos / 10 * 3;
  }

  /** Adds a pool, which is held weakly. */
  public void add(Pool pool) {
    members.removeIf(member -> member.refersTo(null));
    members.add(new WeakReference<>(pool));
  }

  private List<Pool> pools() {
    List<Pool> pools = new ArrayList<>();
    for (WeakReference<Pool> member : members) {
      Pool pool = member.get();
      if (pool != null) {
        pools.add(pool);
      }
    }
    return pools;
  }

  /** Returns false if an advance by the calling thread would wait for that thread. */
  public boolean mayAdvance() {
    return !lock.isHeldByCurrentThread() && pools().stream().noneMatch(Pool::isOwnThread);
  }

  /** Moves the clock by the given time, and runs all that falls due. */
  public void advance(long nanos) throws InterruptedException {
    begin();
    try {
      if (nanos > ManualTime.MAX - time.getAsLong()) {
        throw new IllegalArgumentException(
            "duration is too long: a manual clock runs for 292 years in all");
      }
      long target = time.getAsLong() + nanos;
      settle(Phase.FIRST);
      while (true) {
        if (fireNext(target)) {
          settle(Phase.MOVING);
        } else if (!isSettled(Phase.LAST)) {
          // What the unfinished tasks schedule counts from the time at which they fell due.
          checkLimits();
          poller.pause();
          settle(Phase.MOVING);
        } else if (fireNext(target)) {
          settle(Phase.MOVING); // One of them had just done so.
        } else if (time.getAsLong() < target) {
          moveTo(target);
        } else if (flushReports()) {
          settle(Phase.MOVING);
        } else {
          return;
        }
      }
    } finally {
      end();
    }
  }

  /** Moves the clock from one deadline to the next for as long as a condition holds. */
  public void advanceWhile(BooleanSupplier needed) throws InterruptedException {
    begin();
    try {
      // Another pool's task may run for longer than the condition holds.
      while (!trySettle(Phase.FIRST)) {
        if (!needed.getAsBoolean()) {
          return;
        } else if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        poller.pause();
      }
      while (needed.getAsBoolean() && fireNext(ManualTime.MAX)) {
        settle(Phase.MOVING);
      }
    } finally {
      end();
    }
  }

  private void begin() throws InterruptedException {
    if (!mayAdvance()) {
      throw new IllegalStateException(
          "A manual clock cannot be advanced by a task or a listener of one of its pools, since it"
              + " would wait for its caller. For a task that takes time, call the clock's sleep().");
    }
    lock.lockInterruptibly();
    time.advancing = Thread.currentThread();
    advanceBegan = System.nanoTime();
    limitBegan = advanceBegan;
    renewals = 0;
  }

  private void end() {
    try {
      time.advancing = null;
      pools().forEach(pool -> pool.gates().forEach(TimerGate::open));
    } finally {
      lock.unlock();
    }
  }

  /** Closes every gate, and returns a time before which nothing is due. */
  private long nextDeadline() {
    long next = time.nextAlarm();
    for (Pool pool : pools()) {
      for (TimerGate gate : pool.gates()) {
        next = Math.min(next, gate.close());
      }
    }
    return next;
  }

  /** Moves to the next deadline and lets one timer fire, unless that is after the target. */
  private boolean fireNext(long target) {
    long next = nextDeadline();
    if (next > target) {
      return false;
    }
    moveTo(next);
    fired++;
    checkLimits();
    for (Pool pool : pools()) {
      for (TimerGate gate : pool.gates()) {
        if (gate.close() <= next) {
          gate.release();
          return true;
        }
      }
    }
    time.ring();
    return true;
  }

  private void moveTo(long instant) {
    if (instant > time.getAsLong()) {
      time.moveTo(instant);
      limitBegan = System.nanoTime();
      renewals = 0;
    }
  }

  private void settle(Phase phase) throws InterruptedException {
    poller.await(() -> trySettle(phase), Deadline.FOREVER);
  }

  private boolean trySettle(Phase phase) {
    if (isSettled(phase)) {
      return true;
    }
    checkLimits();
    // A task may be parked until one that it has submitted has run, so patience is wasted on it.
    if (holdsUndelayed() && isSettled(Phase.STANDING)) {
      fireNext(time.getAsLong());
    }
    return false;
  }

  private boolean holdsUndelayed() {
    for (Pool pool : pools()) {
      for (TimerGate gate : pool.gates()) {
        if (gate.holdsUndelayed()) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean isSettled(Phase phase) {
    List<Pool> pools = pools();
    long before = progress(pools);
    return areQuiet(pools, phase)
        && areBlocksConfirmed(pools)
        && areQuiet(pools, phase)
        && progress(pools) == before
        && pools().equals(pools); // A task may have built a pool.
  }

  private long progress(List<Pool> pools) {
    long sum = time.waitsBegun();
    for (Pool pool : pools) {
      sum += pool.progress();
    }
    return sum;
  }

  private boolean areQuiet(List<Pool> pools, Phase phase) {
    boolean quiet = !time.isRinging();
    for (Pool pool : pools) {
      quiet &= pool.isQuiet(phase); // Every pool, so that the patience runs for all at once.
    }
    return quiet;
  }

  private static boolean areBlocksConfirmed(List<Pool> pools) {
    for (Pool pool : pools) {
      if (!pool.confirmBlocked()) {
        return false;
      }
    }
    return true;
  }

  private boolean flushReports() {
    boolean any = false;
    for (Pool pool : pools()) {
      any |= pool.flushReports();
    }
    return any;
  }

  private void checkLimits() {
    long now = System.nanoTime();
    long limit = limitNanos;
    long steps = fired;
    for (Pool pool : pools()) {
      steps += pool.tasksEnded();
    }
    if (steps != lastSteps && renewals < RENEWING_STEPS) {
      lastSteps = steps;
      renewals++;
      limitBegan = now;
    }
    if (now - limitBegan > limit) {
      throw gaveUp(
          "its pools were still busy after " + Text.duration(limit),
          "Look for a task that never ends, or that schedules itself again with no delay. A task"
              + " that is meant to outlast the advance can wait in the clock's sleep().");
    } else if ((now - advanceBegan) / LIMITS_PER_ADVANCE > limit) {
      throw gaveUp(
          "tasks were still falling due after " + Text.duration(LIMITS_PER_ADVANCE * limit),
          "Advance by less, or look for a task that repeats with a tiny period.");
    }
  }

  private IllegalStateException gaveUp(String why, String advice) {
    nextDeadline(); // Holds back a task that reschedules itself, so that it can be named.
    String work =
        pools().stream()
            .map(Pool::describeWork)
            .filter(text -> !text.isEmpty())
            .collect(Collectors.joining());
    return new IllegalStateException(
        "A manual clock stopped at %s: %s of real time.%s\n%s patience() raises the limit."
            .formatted(Duration.ofNanos(time.getAsLong()), why, work, advice));
  }
}
