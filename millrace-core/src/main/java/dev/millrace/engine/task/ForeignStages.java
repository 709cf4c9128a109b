package dev.millrace.engine.task;

import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.engine.report.Outcome;
import dev.millrace.stats.TaskFailure;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The plain {@code CompletableFuture} behind a task of {@code supplyAsync} or the like, which only
 * Millrace's agent can show. The one instance is {@link AgentContext#STAGES}.
 *
 * <p>The agent may be of another version, so its hooks have the JDK's types. They never throw.
 */
public final class ForeignStages {
  /** Gives the future that a task will complete, until the task has run. */
  private final Function<Object, @Nullable CompletableFuture<?>> stages;

  /** Gives what a future's own task has thrown, which does not count as collecting it. */
  private final Function<CompletableFuture<?>, @Nullable Throwable> failures;

  /** Runs an action once that failure is collected, or at once. It holds the action weakly. */
  private final BiConsumer<CompletableFuture<?>, Runnable> whenCollected;

  /** A wrapper of ours round such a task, which another of our pools can see through. */
  public interface Carrier extends AsynchronousCompletionTask {
    Object carried();
  }

  private ForeignStages(Class<?> hooks) throws ReflectiveOperationException {
    stages = hook(hooks, "stages");
    failures = hook(hooks, "failures");
    whenCollected = hook(hooks, "whenCollected");
  }

  /** Returns null if the agent lacks a hook. */
  static @Nullable ForeignStages through(Class<?> hooks) {
    try {
      return new ForeignStages(hooks);
    } catch (ReflectiveOperationException | ClassCastException otherVersion) {
      return null;
    }
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The agent's contract.
  private static <T> T hook(Class<?> hooks, String name) throws ReflectiveOperationException {
    return (T) hooks.getMethod(name).invoke(null);
  }

  /** Returns the future that a user's task will complete, or null if it has none or has run. */
  public @Nullable CompletableFuture<?> futureOf(Object task) {
    if (task instanceof Carrier carrier) {
      return futureOf(carrier.carried());
    }
    CompletableFuture<?> future = stages.apply(task);
    // A framework may have said which task its wrapper holds.
    return future == null && EventDispatcher.labelsInUse
        ? stages.apply(EventDispatcher.shown(task))
        : future;
  }

  /** Returns a run that is about to begin, or null if the task has no such future. */
  public @Nullable Run beforeRun(Object task, FailureReporter reporter) {
    CompletableFuture<?> future = futureOf(task);
    return future == null ? null : new Run(task, future, reporter);
  }

  /** One run of a task, which forgets its future when it starts. */
  public final class Run {
    private final Object task;
    private final CompletableFuture<?> future;
    private final FailureReporter reporter;

    /** With {@code completeAsync}, another task may have failed the same future. */
    private final boolean failedBefore;

    private Run(Object task, CompletableFuture<?> future, FailureReporter reporter) {
      this.task = task;
      this.future = future;
      this.reporter = reporter;
      this.failedBefore = failures.apply(future) != null;
    }

    /** Reports a failure as that of a future of ours. Call it once the task has returned. */
    public Outcome ended() {
      Throwable cause = failedBefore ? null : failures.apply(future);
      if (cause == null) {
        return isCancelled() ? Outcome.CANCELLED : Outcome.SUCCEEDED;
      }
      if (!reporter.events.taskFailed(task, cause, TaskFailure.Kind.THREW)) {
        whenCollected.accept(future, reporter.unread.add(task, cause));
      }
      return Outcome.FAILED;
    }

    private boolean isCancelled() {
      try {
        return future.isCancelled();
      } catch (RuntimeException fromOverride) {
        reporter.events.userCodeThrew("A future's isCancelled()", fromOverride);
        return false;
      }
    }
  }
}
