package dev.millrace.engine.report;

import dev.millrace.engine.report.UnreadFailures.Notice;
import dev.millrace.internal.support.WeakIdentityMap;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link UnreadFailures} notice of a failure from the exception that a stage shows.
 *
 * <p>A failure is recorded once, where it arises and before any stage holds it: in the supplied
 * task or in a callback. It counts as read when that very exception is thrown by a stage or given
 * to a handler. So stages need no links to their sources, and a stage that ends in another way, as
 * by a time-out, reads nothing. One index serves all pools, since stages of several can be joined.
 */
public final class FailureIndex {
  /** Changed under this class's monitor. A closed notice no longer refers to its key. */
  private static final WeakIdentityMap<List<Notice>> BY_CAUSE = new WeakIdentityMap<>();

  /** The chain of stages in which a failure arose. */
  public interface Origin {
    /** Returns whether a failure of this chain can spread to a stage of that one. */
    boolean canShowIn(Origin reader);
  }

  private FailureIndex() {}

  /**
   * Records what a supplied task or a callback threw.
   *
   * @param tellsListener whether the failure listener has yet to hear of it
   */
  public static Notice record(
      UnreadFailures pool, Origin chain, Object task, Throwable failure, boolean tellsListener) {
    Notice filed = index(causeOf(failure), new Notice(task, failure, chain, tellsListener), pool);
    pool.scheduleReport();
    return filed;
  }

  private static synchronized Notice index(Throwable cause, Notice notice, UnreadFailures pending) {
    List<Notice> notices = BY_CAUSE.get(cause);
    if (notices == null) {
      notices = new ArrayList<>(1);
      BY_CAUSE.put(cause, notices);
    }
    Notice last = pruneToEmpty(notices) ? null : notices.get(notices.size() - 1);
    Notice filed = pending.file(notice, last);
    if (filed != last) {
      notices.add(filed);
    }
    return filed;
  }

  /** Notes that a stage of the chain has shown this failure, if any, to somebody. */
  public static void markRead(Origin chain, @Nullable Throwable failure) {
    if (failure != null) {
      close(chain, causeOf(failure));
    }
  }

  private static synchronized void close(Origin chain, Throwable cause) {
    List<Notice> notices = BY_CAUSE.get(cause);
    if (notices == null) {
      return;
    }
    for (Notice notice : notices) {
      // Unrelated tasks may throw one exception object, and each of those has to be read.
      if (notice.canShowIn(chain)) {
        notice.close();
      }
    }
    if (pruneToEmpty(notices)) {
      BY_CAUSE.remove(cause);
    }
  }

  /** Frees the entries of the failures that have been reported. */
  static synchronized void purge() {
    BY_CAUSE.removeIf(FailureIndex::pruneToEmpty);
  }

  /** Removes the closed notices, and returns whether none is left. */
  private static boolean pruneToEmpty(List<Notice> notices) {
    notices.removeIf(notice -> !notice.isOpen());
    return notices.isEmpty();
  }

  /** Returns a failure without the wrappers that stages put round it. */
  public static Throwable causeOf(Throwable failure) {
    Throwable cause = failure;
    while (cause instanceof CompletionException && cause.getCause() != null) {
      cause = cause.getCause();
    }
    return cause;
  }
}
