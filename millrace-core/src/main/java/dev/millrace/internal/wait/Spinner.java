package dev.millrace.internal.wait;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Adaptive spinning: a thread spins before it parks, as long as recent spins have succeeded.
 *
 * <p>Parking and waking cost microseconds, so a short spin makes a quick exchange ten times faster.
 * A spin that fails only burns CPU. Each failure therefore doubles the number of waits that go
 * straight to parking, and successes bring it down again.
 *
 * <p>On busy cores a yield can cost a whole time slice, which a few successes do not make up for.
 * Time lost in that way is added up, and each success takes a little off. If the total reaches a
 * limit, spinning stops for far longer.
 *
 * <p>The fields are written by all waiters without synchronization: a lost update costs one spin
 * too many or too few.
 */
public final class Spinner {
  private static final boolean MULTICORE = Runtime.getRuntime().availableProcessors() > 1;

  /** Long enough for a parked partner to wake up, or two parties would never both be spinning. */
  private static final long BUDGET_NANOS = MULTICORE ? 20_000 : 0;

  /** On one CPU only the partner's turn helps, and a yield gives it that without a wake-up. */
  private static final int MIN_YIELDS = 3;

  private static final long LOST_CORE_NANOS = 200_000;

  private static final int MAX_PENALTY = 1023;

  /** About what a spin that succeeds has saved. */
  private static final long SAVED_NANOS = 5_000;

  /** A few of the operating system's time slices. */
  private static final long MAX_LOST_NANOS = 10_000_000;

  /** What successes may save up against later losses, such as to a collection or a compilation. */
  private static final long MAX_CREDIT_NANOS = 20_000_000;

  /**
   * The pause at that limit. It doubles while the cores stay busy, until it amortises the time
   * slice that the next spin may lose.
   */
  private static final long MIN_PAUSE_NANOS = 10_000_000;

  private static final long MAX_PAUSE_NANOS = 160_000_000;

  private static final int WAITS_PER_CLOCK_READ = 32;

  /** About the budget's worth of yields on an idle core. */
  private static final int CHAIN_YIELDS = 30;

  /** Null before Java 21. Java 17 has no {@code isVirtual}, and reflection would need memory. */
  private static final @Nullable Class<?> VIRTUAL_THREAD = findVirtualThread();

  private final long budgetNanos;
  private final int minYields;
  private long lostNanos;
  private long pauseNanos;
  private long pausedAt;
  private int penalty;
  private int waitsToSkip;

  /** Creates a spinner that spins at the first wait. */
  public Spinner() {
    this(BUDGET_NANOS, MIN_YIELDS);
  }

  private Spinner(long budgetNanos, int minYields) {
    this.budgetNanos = budgetNanos;
    this.minYields = minYields;
  }

  /**
   * Returns a spinner for a chain of threads that run one at a time. Its yields mostly run the
   * others, and so cost little CPU. So it yields more often, and stops only when it loses its core.
   */
  public static Spinner forChain() {
    return new Spinner(BUDGET_NANOS, CHAIN_YIELDS);
  }

  /**
   * Returns a spinner that keeps its core, and so gives up sooner. It is for a thread that others
   * count on while it spins, among many that are being woken.
   */
  public static Spinner withoutYielding() {
    return new Spinner(BUDGET_NANOS / 3, 0);
  }

  private static @Nullable Class<?> findVirtualThread() {
    try {
      return Runtime.version().feature() < 21
          ? null
          : Class.forName("java.lang.VirtualThread", false, null);
    } catch (ClassNotFoundException otherRuntime) {
      return null;
    }
  }

  /**
   * A virtual thread should not yield to a rival. It would go behind all that are ready to run,
   * which may be thousands, and each of those would then meet the same obstacle.
   */
  static boolean isOnVirtualThread() {
    return Thread.currentThread().getClass() == VIRTUAL_THREAD;
  }

  /** Returns true if the condition came true during a spin, and false if the caller should park. */
  public boolean spinUntil(BooleanSupplier condition) {
    return spin(condition, true, null);
  }

  /** As {@link #spinUntil}, until either is true. The caller needs no object to combine them. */
  public boolean spinUntilEither(BooleanSupplier condition, @Nullable BooleanSupplier other) {
    return spin(condition, true, other);
  }

  /** As {@link #spinUntil}, until the condition is false. */
  public boolean spinWhile(BooleanSupplier condition) {
    return spin(condition, false, null);
  }

  private boolean spin(
      BooleanSupplier condition, boolean awaited, @Nullable BooleanSupplier other) {
    if (waitsToSkip > 0) {
      waitsToSkip--;
      return false;
    }
    long start = System.nanoTime();
    if (pauseNanos > 0 && start - pausedAt < pauseNanos) {
      waitsToSkip = WAITS_PER_CLOCK_READ;
      return false;
    }
    long now = start;
    boolean met = false;
    boolean lostCore = false;
    for (int yields = 0;
        !met && !lostCore && (now - start < budgetNanos || yields < minYields);
        yields++) {
      long before = now;
      if (minYields > 0) {
        Thread.yield(); // The partner may need this core, and each check costs it a cache miss.
      } else {
        Thread.onSpinWait();
      }
      now = System.nanoTime();
      met = condition.getAsBoolean() == awaited || (other != null && other.getAsBoolean());
      // A yield that gave the core away for long is a failure too: a parked thread resumes sooner.
      lostCore = now - before >= LOST_CORE_NANOS;
    }
    adapt((met || minYields == CHAIN_YIELDS) && !lostCore);
    if (lostCore) {
      addLostTime(now - start, now);
    }
    return met;
  }

  private void addLostTime(long nanos, long now) {
    // Capped, so that one pause of the whole process does not reach the limit.
    lostNanos = Math.min(lostNanos + Math.min(nanos, MAX_LOST_NANOS / 2), MAX_LOST_NANOS);
    if (lostNanos == MAX_LOST_NANOS) {
      boolean stillBusy = now - pausedAt < 3 * pauseNanos;
      pauseNanos = stillBusy ? Math.min(2 * pauseNanos, MAX_PAUSE_NANOS) : MIN_PAUSE_NANOS;
      pausedAt = now;
    }
  }

  private void adapt(boolean succeeded) {
    if (!succeeded) {
      waitsToSkip = penalty;
      penalty = Math.min(2 * penalty + 1, MAX_PENALTY);
    } else if (penalty > 0 || lostNanos > -MAX_CREDIT_NANOS) {
      penalty /= 2;
      lostNanos = lostNanos - SAVED_NANOS;
    }
  }
}
