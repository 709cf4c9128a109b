package dev.millrace.engine.watch;

import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.engine.report.WatchedEvents;
import dev.millrace.internal.support.Text;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Calls a watched pool's setters, so that all take effect or none.
 *
 * <p>Even the JDK's own setters run the user's code, since a larger core size starts threads. So
 * each change has a thread of its own. New workers inherit from that thread, which is therefore
 * made like the one that asked for the pool to be watched, and takes nothing from the one that asks
 * for the change.
 */
public final class Resizer {
  /** How long a change waits for a pool's methods, or for another change of that pool. */
  public static final Duration LIMIT = Duration.ofSeconds(5);

  private final TimedCalls calls;
  private final WatchedEvents events;
  private final ThreadFactory threads;

  /**
   * What the setters did.
   *
   * @param after the sizes that they left; empty if they have been undone
   * @param refusal why they have been undone, to follow "since"
   */
  public record Result(PoolSettings after, @Nullable String refusal) {}

  Resizer(TimedCalls calls, WatchedEvents events, @Nullable ThreadFactory threads) {
    this.calls = calls;
    this.events = events;
    this.threads =
        threads != null
            ? threads
            : CleanThreadFactory.numbered("millrace-resize", Thread.currentThread().isDaemon());
  }

  /**
   * Sets the sizes that differ.
   *
   * @throws TimedCalls.Failure if that takes too long; it is undone when the setter returns
   */
  public Result resize(ThreadPoolExecutor pool, PoolSettings before, PoolSettings wanted) {
    return calls.call(
        this::start,
        LIMIT,
        () -> set(pool, before, wanted.only(Sizes.unmet(wanted, before))),
        late -> restore(pool, before, late.after()));
  }

  /** Takes back a change, except for the sizes that the application has set since. */
  public void undo(ThreadPoolExecutor pool, PoolSettings before, PoolSettings after) {
    try {
      calls.call(this::start, LIMIT, () -> restore(pool, before, after), late -> {});
    } catch (TimedCalls.Failure e) {
      warnNotRestored(before, e.getMessage());
    }
  }

  private Result set(ThreadPoolExecutor pool, PoolSettings before, PoolSettings values) {
    String refusal;
    try {
      Sizes.write(pool, values);
      PoolSettings after = Sizes.read(pool);
      List<Setting<?>> ignored = Sizes.unmet(values, after);
      if (ignored.isEmpty()) {
        return new Result(after, null);
      }
      refusal = "its setters left it at " + after.only(ignored);
    } catch (Throwable failure) {
      refusal = "it threw " + Text.oneLine(failure);
    }
    boolean restored = restore(pool, before, null);
    return new Result(
        PoolSettings.empty(), restored ? refusal : refusal + ", and it could not be put back");
  }

  /** Puts back each size that still has its value in {@code after}, or with null every size. */
  private boolean restore(
      ThreadPoolExecutor pool, PoolSettings before, @Nullable PoolSettings after) {
    try {
      PoolSettings now = Sizes.read(pool);
      PoolSettings ours = after == null ? now : after.without(Sizes.unmet(after, now));
      PoolSettings back = before.only(Sizes.unmet(ours, before));
      Sizes.write(pool, back);
      if (Sizes.unmet(back, Sizes.read(pool)).isEmpty()) {
        return true;
      }
      warnNotRestored(before, "its setters ignore that");
    } catch (Throwable failure) {
      warnNotRestored(before, "it threw " + Text.oneLine(failure));
    }
    return false;
  }

  private void warnNotRestored(PoolSettings before, @Nullable String why) {
    events.warn("could not be put back to " + before + " after a refusal, since " + why + ".");
  }

  private void start(Runnable change) {
    threads.newThread(change).start();
  }
}
