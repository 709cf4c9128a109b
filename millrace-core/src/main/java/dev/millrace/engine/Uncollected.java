package dev.millrace.engine;

import dev.millrace.internal.support.Text;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The failed futures whose owners have not yet called {@code get}. Those still here after five
 * seconds, or at termination, are logged. This object's monitor guards it and its notices.
 */
final class Uncollected {
  /** A little under five seconds, which leaves the housekeeper time to notice. */
  private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(4_800);

  /** Past this many, failures are only counted, those of one short window together. */
  private static final int MAX_DETAILED = 256;

  private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final Engine engine;
  private final Set<Notice> pending = new LinkedHashSet<>();
  private @Nullable Notice shared;

  /** One failure in detail, or a number of them with none. */
  static final class Notice {
    private final long since = System.nanoTime();
    private @Nullable Object task;
    private @Nullable Throwable cause;
    private long failures;
  }

  Uncollected(Engine engine) {
    this.engine = engine;
  }

  void add(PoolFuture<?> future, Object task, Throwable cause) {
    synchronized (this) {
      Notice notice = pending.size() < MAX_DETAILED ? new Notice() : sharedNotice();
      if (!future.attach(notice)) {
        return;
      }
      if (notice != shared) {
        notice.task = task;
        notice.cause = cause;
      }
      notice.failures++;
      pending.add(notice);
    }
    engine.log.flushLater();
  }

  private Notice sharedNotice() {
    if (shared == null || System.nanoTime() - shared.since > WINDOW_NANOS) {
      shared = new Notice();
    }
    return shared;
  }

  synchronized void collect(Notice notice) {
    if (notice.failures > 0 && --notice.failures == 0) {
      pending.remove(notice);
    }
  }

  synchronized boolean isEmpty() {
    return pending.isEmpty();
  }

  synchronized boolean anyOverdue() {
    return !pending.isEmpty() && isOverdue(pending.iterator().next());
  }

  private static boolean isOverdue(Notice notice) {
    return System.nanoTime() - notice.since >= GRACE_NANOS;
  }

  /** Logs the overdue failures, or all. */
  void log(boolean all) {
    List<Runnable> messages = new ArrayList<>();
    synchronized (this) {
      for (Iterator<Notice> notices = pending.iterator(); notices.hasNext(); ) {
        Notice notice = notices.next();
        if (all || isOverdue(notice)) {
          messages.add(message(notice.task, notice.cause, notice.failures));
          notice.task = null; // The future may outlive the notice.
          notice.failures = 0;
          notices.remove();
        }
      }
    }
    messages.forEach(Runnable::run);
  }

  private Runnable message(@Nullable Object task, @Nullable Throwable cause, long failures) {
    if (cause == null) {
      return () -> engine.log.holdBack(PoolLog.Topic.UNCOLLECTED, failures);
    }
    return () ->
        engine.log.warn(
            PoolLog.Topic.UNCOLLECTED,
            () -> "has a failure that is not yet collected from its future: " + Text.oneLine(task),
            cause);
  }
}
