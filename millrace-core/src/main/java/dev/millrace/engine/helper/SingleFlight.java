package dev.millrace.engine.helper;

import dev.millrace.internal.support.HeapGuard;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs one action at a time on a helper, and ignores requests while one is pending. It is for
 * actions that a later maintenance tick would request again, so one that runs out of memory is not
 * retried.
 */
public final class SingleFlight {
  private final HelperExecutor executor;
  private final AtomicBoolean pending = new AtomicBoolean();

  public SingleFlight(HelperExecutor executor) {
    this.executor = executor;
  }

  public boolean isPending() {
    return pending.get();
  }

  public void request(Runnable action) {
    request(0, action, null);
  }

  /**
   * Requests a run after a delay.
   *
   * @param afterwards runs once requests are accepted again, so it can make the next request
   */
  public void request(long delayNanos, Runnable action, @Nullable Runnable afterwards) {
    if (pending.compareAndSet(false, true)) {
      try {
        HelperTask.of(executor, delayNanos, () -> run(action, afterwards)).schedule();
      } catch (Throwable noHeapOrStack) {
        pending.set(false);
        throw noHeapOrStack;
      }
    }
  }

  private void run(Runnable action, @Nullable Runnable afterwards) {
    try {
      try {
        action.run();
      } finally {
        pending.set(false);
      }
      if (afterwards != null) {
        afterwards.run();
      }
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure);
    }
  }
}
