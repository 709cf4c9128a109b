package dev.millrace.engine.helper;

/**
 * One pool's subscription to the ticks of the {@link Housekeeper}.
 *
 * <p>Invariant: ticks are on while the pool has work in progress. A thread starts work and then
 * calls {@link #request}; {@link #stopIfIdle} switches ticks off and then checks for work again. So
 * at least one of the two sees the other's write.
 */
public final class Maintenance {
  public static final long TICK_NANOS = 50_000_000;

  public interface Ticker {
    /** Does the periodic checks. It must not block or run user code. */
    void tick();

    /** Returns whether the pool has work in progress. It must not block or run user code. */
    boolean needsTicks();

    /** Writes what the pool has not yet logged. It is called by the exit hook, and never throws. */
    void flushAtExit();
  }

  final Ticker ticker;

  /** Whether ticks are on. Set under the housekeeper's monitor, once its thread has started. */
  volatile boolean on;

  private volatile boolean retry;

  public Maintenance(Ticker ticker) {
    this.ticker = ticker;
  }

  public boolean isOn() {
    return on;
  }

  /** Switches the ticks on. If a thread, heap or stack is lacking, the next call retries. */
  public void request() {
    try {
      require();
    } catch (Throwable noResources) {
      // Ignored, because callers have already made changes that they cannot undo.
    }
  }

  /** Switches the ticks on, or throws the error that prevents it. */
  public void require() {
    if (!on) {
      Housekeeper.add(this);
    }
  }

  /** As {@link #request}, and also flushes the log if the JVM exits before the ticks stop. */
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
