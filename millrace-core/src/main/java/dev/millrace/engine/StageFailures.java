package dev.millrace.engine;

import dev.millrace.engine.Uncollected.Notice;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link Uncollected} notice of a failure from the exception that a stage shows.
 *
 * <p>A failure is recorded once, where it arises and before any stage holds it: in the supplied
 * task or in a callback. It is collected when that very exception is read from a stage or given to
 * a handler. So stages need no links to their sources, and a stage that ends in another way, as by
 * a time-out, collects nothing. One index serves all pools, since stages of several can be joined.
 */
final class StageFailures {
  /** Changed under this class's monitor. A notice lets go of its cause when it is closed. */
  private static final WeakTaskMap<List<Notice>> BY_CAUSE = new WeakTaskMap<>();

  private StageFailures() {}

  /** Records the failure of a supplied task, of which the observers are told elsewhere. */
  static Notice taskFailed(StageChain chain, Object task, Throwable failure) {
    return record(new Notice(task, failure, chain, false), chain, failure);
  }

  /** Records what a callback threw, which the stages after it will show as {@code shownAs}. */
  static void callbackFailed(
      StageChain chain, Object callback, Throwable thrown, Throwable shownAs) {
    record(new Notice(callback, causeOf(thrown), chain, true), chain, shownAs);
  }

  private static Notice record(Notice notice, StageChain chain, Throwable shownAs) {
    Notice filed = index(causeOf(shownAs), notice, chain.engine.failures.uncollected);
    chain.engine.log.flushLater();
    return filed;
  }

  private static synchronized Notice index(Throwable cause, Notice notice, Uncollected pending) {
    List<Notice> notices = BY_CAUSE.get(cause);
    if (notices == null) {
      notices = new ArrayList<>(1);
      BY_CAUSE.put(cause, notices);
    }
    Notice last = isSpent(notices) ? null : notices.get(notices.size() - 1);
    Notice filed = pending.file(notice, last);
    if (filed != last) {
      notices.add(filed);
    }
    return filed;
  }

  /** Notes that a stage of the chain has shown this failure, if any, to somebody. */
  static void collect(StageChain chain, @Nullable Throwable failure) {
    if (failure != null) {
      close(chain, causeOf(failure));
    }
  }

  private static synchronized void close(StageChain chain, Throwable cause) {
    List<Notice> notices = BY_CAUSE.get(cause);
    if (notices == null) {
      return;
    }
    for (Notice notice : notices) {
      // Unrelated tasks may throw one exception object, and each of those has to be collected.
      if (notice.canShowIn(chain)) {
        notice.close();
      }
    }
    if (isSpent(notices)) {
      BY_CAUSE.remove(cause);
    }
  }

  /** Frees the entries of the failures that have been reported. */
  static synchronized void purge() {
    BY_CAUSE.removeIf(StageFailures::isSpent);
  }

  /** Removes the closed notices, and returns whether those were all. */
  private static boolean isSpent(List<Notice> notices) {
    notices.removeIf(notice -> !notice.isOpen());
    return notices.isEmpty();
  }

  static boolean haveSameCause(Throwable failure, @Nullable Throwable other) {
    return other != null && causeOf(failure) == causeOf(other);
  }

  /** Returns a failure without the wrappers that stages put round it. */
  static Throwable causeOf(Throwable failure) {
    Throwable cause = failure;
    while (cause instanceof CompletionException && cause.getCause() != null) {
      cause = cause.getCause();
    }
    return cause;
  }
}
