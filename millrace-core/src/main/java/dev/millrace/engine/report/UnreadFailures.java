package dev.millrace.engine.report;

import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.internal.support.WeakIdentityMap;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The failures of futures and stages that nobody has read yet. Those still here after five seconds,
 * or at termination, are reported. This object's monitor guards the pending entries.
 *
 * <p>A future keeps the {@link Notice} of its failure. A stage's failure spreads to other stages,
 * even of other pools, and the JDK passes the same {@link CompletionException} to all of them. So
 * that exception is the key by which any of those stages finds the notice.
 */
public final class UnreadFailures {
  /** A little under five seconds, which leaves the housekeeper time to notice. */
  private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(4_800);

  /** Past this many entries, failures are only counted, in one entry per time window. */
  private static final int MAX_DETAILED = 256;

  private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** Guarded by this class's monitor, which is taken before an instance's. */
  private static final WeakIdentityMap<Entry> STAGE_FAILURES = new WeakIdentityMap<>();

  private final EventDispatcher events;
  private final PoolLog log;
  private final Set<Entry> pending = new LinkedHashSet<>();

  /** The latest entry that holds only a count. */
  private @Nullable Entry overflowEntry;

  /** The pool holds a notice for as long as closing it matters, so others may hold it weakly. */
  public interface Notice extends Runnable {
    /** Notes that the failure has been read. Call it once at most. */
    void close();

    @Override
    default void run() {
      close();
    }
  }

  /** Either one failure with its task and cause, or only a count of several failures. */
  private static final class Entry implements Notice {
    final long since = System.nanoTime();

    /** Null once it is no longer pending. */
    volatile @Nullable UnreadFailures owner;

    @Nullable Object task;
    @Nullable Throwable cause;
    boolean tellsListener;
    long unread;

    @Override
    public void close() {
      UnreadFailures pool = owner;
      if (pool != null) {
        pool.countRead(this);
      }
    }

    /** Drops the references, since a future or an exception may keep this entry reachable. */
    void clear() {
      owner = null;
      task = null;
      cause = null;
    }
  }

  UnreadFailures(EventDispatcher events, PoolLog log) {
    this.events = events;
    this.log = log;
  }

  /** Records the failure of a future, which must close the notice when the failure is read. */
  public Notice add(Object task, Throwable cause) {
    Notice notice = count(task, cause, false);
    log.flushLater();
    return notice;
  }

  /**
   * Records the failure of a stage, and returns the key with which the stage must fail. The key is
   * a copy of {@code wrapper} if another unread failure already uses that exception, as when two
   * tasks join one failed future.
   *
   * @param tellsListener whether the failure listener, if there is one, has yet to be called
   */
  public CompletionException add(
      Object task, Throwable cause, CompletionException wrapper, boolean tellsListener) {
    if (EventDispatcher.isLoggedByFramework(cause)) {
      return wrapper;
    }
    CompletionException key;
    synchronized (UnreadFailures.class) {
      Entry earlier = STAGE_FAILURES.get(wrapper);
      boolean taken = earlier != null && earlier.owner != null;
      key = taken ? copyOf(wrapper) : wrapper;
      Entry entry = count(task, cause, tellsListener);
      if (!taken || key != wrapper) { // A failure without its own key is always reported.
        STAGE_FAILURES.put(key, entry);
      }
    }
    log.flushLater();
    return key;
  }

  /** Returns an equivalent exception, or the same one if it is of a user's subclass. */
  public static CompletionException copyOf(CompletionException wrapper) {
    if (wrapper.getClass() != CompletionException.class) {
      return wrapper;
    }
    CompletionException copy = new CompletionException(wrapper.getMessage(), wrapper.getCause());
    copy.setStackTrace(wrapper.getStackTrace());
    for (Throwable suppressed : wrapper.getSuppressed()) {
      copy.addSuppressed(suppressed);
    }
    return copy;
  }

  /** Marks the failure with this key as read, because a stage has passed it to user code. */
  public static synchronized void markRead(CompletionException key) {
    Entry entry = STAGE_FAILURES.get(key);
    if (entry != null) {
      STAGE_FAILURES.remove(key);
      entry.close();
    }
  }

  private synchronized Entry count(Object task, Throwable cause, boolean tellsListener) {
    Entry entry = overflowEntry;
    if (pending.size() < MAX_DETAILED) {
      entry = new Entry();
      entry.task = EventDispatcher.pin(task);
      entry.cause = cause;
      entry.tellsListener = tellsListener;
    } else if (entry == null || entry.owner == null || age(entry) > WINDOW_NANOS) {
      entry = new Entry();
      overflowEntry = entry;
    }
    entry.owner = this;
    entry.unread++;
    pending.add(entry);
    return entry;
  }

  private synchronized void countRead(Entry entry) {
    assert entry.unread > 0 : "A notice was closed twice";
    if (--entry.unread == 0) {
      pending.remove(entry);
      entry.clear();
    }
  }

  synchronized boolean isEmpty() {
    return pending.isEmpty();
  }

  public synchronized boolean anyOverdue() {
    return !pending.isEmpty() && age(pending.iterator().next()) >= GRACE_NANOS;
  }

  private static long age(Entry entry) {
    return System.nanoTime() - entry.since;
  }

  /**
   * Calls the listener and the observers now for the failures that they have yet to hear of, and
   * returns whether there were any. Without a listener, a failure is still logged only if overdue.
   */
  public boolean tellListener() {
    List<Runnable> calls = new ArrayList<>();
    synchronized (this) {
      for (Iterator<Entry> entries = pending.iterator(); entries.hasNext(); ) {
        Entry entry = entries.next();
        Object task = entry.task;
        Throwable cause = entry.cause;
        if (entry.tellsListener && task != null && cause != null) {
          calls.add(() -> events.taskFailed(task, cause, Kind.THREW));
          entry.tellsListener = false;
          if (events.hasFailureListener()) {
            entry.clear();
            entries.remove();
          }
        }
      }
    }
    runAndForget(calls);
    return !calls.isEmpty();
  }

  /** Reports the overdue failures, or all. */
  public void report(boolean all) {
    List<Runnable> messages = new ArrayList<>();
    synchronized (this) {
      for (Iterator<Entry> entries = pending.iterator(); entries.hasNext(); ) {
        Entry entry = entries.next();
        if (all || age(entry) >= GRACE_NANOS) {
          messages.add(message(entry));
          entry.clear();
          entries.remove();
        }
      }
    }
    runAndForget(messages);
  }

  private static void runAndForget(List<Runnable> messages) {
    messages.forEach(Runnable::run);
    if (!messages.isEmpty()) {
      synchronized (UnreadFailures.class) {
        STAGE_FAILURES.removeIf(entry -> entry.owner == null);
      }
    }
  }

  private Runnable message(Entry entry) {
    Object task = entry.task;
    Throwable cause = entry.cause;
    long failures = entry.unread;
    if (task == null || cause == null) {
      return () -> log.suppress(Topic.UNREAD, failures);
    }
    return () -> {
      if (!entry.tellsListener || !events.taskFailed(task, cause, Kind.THREW)) {
        String what = "has a failure that nobody has read from its future: ";
        events.logAbout(task, Topic.UNREAD, what, "", cause);
      }
    };
  }
}
