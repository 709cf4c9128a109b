package dev.millrace.engine.report;

import dev.millrace.engine.report.FailureIndex.Origin;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The failures of futures and stages that nobody has read yet. Those still here after five seconds,
 * or at termination, are reported. This object's monitor guards it and the notices filed in it.
 */
public final class UnreadFailures {
  /** A little under five seconds, which leaves the housekeeper time to notice. */
  private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(4_800);

  /** Past this many, failures are only counted, those of one short window together. */
  private static final int MAX_DETAILED = 256;

  private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final EventDispatcher events;
  private final PoolLog log;
  private final Set<Notice> pending = new LinkedHashSet<>();
  private @Nullable Notice shared;

  /** One failure in detail, or a number of them with none. It is open until read or reported. */
  public static final class Notice {
    private final long since = System.nanoTime();

    /** Whether the listener has yet to hear of it, as it hears of a task's failure at once. */
    private final boolean ofCallback;

    /** Set while it is among the pending ones. */
    private volatile @Nullable UnreadFailures owner;

    /** The pending notice that counts this one, if there was no room for its detail. */
    private volatile @Nullable Notice countedIn;

    private volatile @Nullable Origin origin;
    private @Nullable Object task;
    private @Nullable Throwable cause;
    private long failures;

    Notice(
        @Nullable Object task,
        @Nullable Throwable cause,
        @Nullable Origin origin,
        boolean ofCallback) {
      this.task = task;
      this.cause = cause;
      this.origin = origin;
      this.ofCallback = ofCallback;
    }

    boolean isOpen() {
      return holder() != null;
    }

    /** Returns whether the failure could have spread to a stage of the reader's. */
    boolean canShowIn(Origin reader) {
      Origin own = origin;
      return own == null || own.canShowIn(reader);
    }

    public void close() {
      UnreadFailures holder = holder();
      if (holder != null) {
        holder.remove(this);
      }
    }

    private @Nullable UnreadFailures holder() {
      Notice count = countedIn;
      return count == null ? owner : count.owner;
    }

    /** A future or an exception that somebody keeps may outlive the notice. */
    private void clear() {
      owner = null;
      countedIn = null;
      origin = null;
      task = null;
      cause = null;
    }
  }

  UnreadFailures(EventDispatcher events, PoolLog log) {
    this.events = events;
    this.log = log;
  }

  /** Records the failure of a future, which is to close the notice when that is read. */
  public Notice add(Object task, Throwable cause) {
    Notice filed = file(new Notice(task, cause, null, false), null);
    scheduleReport();
    return filed;
  }

  void scheduleReport() {
    log.flushLater();
  }

  /**
   * Opens a notice and returns it; the caller then calls {@link #scheduleReport}. One that is only
   * counted joins {@code sameCause} if it can, so that one exception thrown without end takes
   * bounded memory.
   */
  synchronized Notice file(Notice notice, @Nullable Notice sameCause) {
    if (pending.size() < MAX_DETAILED) {
      notice.owner = this;
      pending.add(notice);
      return notice;
    }
    Notice count = sharedNotice();
    Notice filed = sameCause != null && sameCause.countedIn == count ? sameCause : notice;
    notice.clear();
    filed.countedIn = count;
    filed.failures++;
    count.failures++;
    return filed;
  }

  private Notice sharedNotice() {
    if (shared == null || shared.owner == null || System.nanoTime() - shared.since > WINDOW_NANOS) {
      shared = new Notice(null, null, null, false);
      shared.owner = this;
      pending.add(shared);
    }
    return shared;
  }

  private synchronized void remove(Notice notice) {
    Notice count = notice.countedIn;
    if (count != null) {
      count.failures -= notice.failures;
      if (count.failures == 0) {
        remove(count);
      }
    }
    pending.remove(notice);
    notice.clear();
  }

  synchronized boolean isEmpty() {
    return pending.isEmpty();
  }

  public synchronized boolean anyOverdue() {
    return !pending.isEmpty() && isOverdue(pending.iterator().next());
  }

  private static boolean isOverdue(Notice notice) {
    return System.nanoTime() - notice.since >= GRACE_NANOS;
  }

  /** Reports the overdue failures, or all. */
  public void report(boolean all) {
    List<Runnable> messages = new ArrayList<>();
    synchronized (this) {
      for (Iterator<Notice> notices = pending.iterator(); notices.hasNext(); ) {
        Notice notice = notices.next();
        if (all || isOverdue(notice)) {
          messages.add(message(notice));
          notice.clear();
          notices.remove();
        }
      }
    }
    messages.forEach(Runnable::run);
    if (!messages.isEmpty()) {
      FailureIndex.purge();
    }
  }

  private Runnable message(Notice notice) {
    Object task = notice.task;
    Throwable cause = notice.cause;
    long failures = notice.failures;
    if (task == null || cause == null) {
      return () -> log.suppress(Topic.UNREAD, failures);
    }
    return () -> {
      if (!notice.ofCallback || !events.taskFailed(task, cause, Kind.THREW)) {
        log.warn(
            Topic.UNREAD,
            () -> "has a failure that is not yet collected from its future: " + Text.oneLine(task),
            cause);
      }
    };
  }
}
