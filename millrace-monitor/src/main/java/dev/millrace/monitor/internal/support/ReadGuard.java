package dev.millrace.monitor.internal.support;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads one pool's figures, each by itself. A probe, a subclass or a queue of the user's can throw
 * anything, and that must cost no other figure.
 */
public final class ReadGuard {
  private final String pool;
  private final ThrottledLog log;

  public ReadGuard(String pool, ThrottledLog log) {
    this.pool = pool;
    this.log = log;
  }

  /** Returns the figure, or null if its getter throws, which is logged. */
  public <T> @Nullable T read(Supplier<T> getter) {
    try {
      return getter.get();
    } catch (Throwable failure) {
      log.warn("Pool \"" + pool + "\" could not be read in full by the monitor.", failure);
      return null;
    }
  }
}
