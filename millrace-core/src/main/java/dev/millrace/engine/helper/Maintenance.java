package dev.millrace.engine.helper;

/**
 * One pool's subscription to the ticks of the {@link Housekeeper}.
 *
 * <p>Invariant: it is on while the pool has anything going on. Whoever starts something calls
 * {@link #request} afterwards, and {@link #stopIfIdle} switches off and then checks once more, so
 * one of the two always sees the other.
 */
public final class Maintenance {
  public static final long TICK_NANOS = 50_000_000;

  /** The pool's side of the subscription. */
  public interface Ticker {
    /** Does the periodic checks. It must not block or run user code. */
    void tick();

    /** Returns whether the pool has anything going on. It must not block or run user code. */
    boolean needsTicks();

    /** Writes what the pool has not yet logged. It is called by the exit hook, and never throws. */
    void flushAtExit();
  }

  final Ticker ticker;

  /** Set under the housekeeper's monitor, once that is sure to tick. */
  volatile boolean on;

  private volatile boolean retry;

  public Maintenance(Ticker ticker) {
    this.ticker = ticker;
  }

  /** Switches the ticks on. If there is no thread, heap or stack for that, the next call tries. */
  public void request() {
    if (!on) {
      try {
        Housekeeper.add(this);
      } catch (Throwable noResources) {
        // Callers are past the point where they could fail.
      }
    }
  }

  /** As {@link #request}, and has the ticker flushed if the JVM exits before the ticks stop. */
  public void requestFlushAtExit() {
    request();
    Housekeeper.ensureExitHook();
  }

  /** Asks the next tick to resume a thread start or a shutdown that an error has cut short. */
  public void requestRetry() {
    retry = true;
    request();
  }

  public boolean needsRetry() {
    return retry;
  }

  /** Clears the request for a retry, and returns whether there was one. */
  public boolean takeRetry() {
    // A request that is overwritten here was made before the retry that follows.
    boolean requested = retry;
    if (requested) {
      retry = false;
    }
    return requested;
  }

  /** Switches the ticks off, unless the ticker needs them. */
  public void stopIfIdle(boolean terminated) {
    on = false;
    if (ticker.needsTicks()) {
      request();
    }
    Housekeeper.remove(this, terminated);
  }
}
