package dev.millrace.agent.guest;

import dev.millrace.agent.hooks.MillraceAgentHooks;
import dev.millrace.agent.support.FutureResults;
import dev.millrace.agent.support.Messages;
import dev.millrace.agent.weave.JdkClasses;
import dev.millrace.internal.support.Text;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Answers a guest's questions about plain futures. {@code CompletableFuture} is patched when a
 * guest makes its first pool, so an application without Millrace pays nothing. The class cannot be
 * linked until {@link MillraceAgentHooks} is defined.
 */
public final class FutureHooks extends MillraceAgentHooks {
  private final JdkClasses jdk;
  private final StageFailures failures = new StageFailures();

  /** Guarded by the monitor. */
  private boolean patched;

  private FutureHooks(JdkClasses jdk) {
    this.jdk = jdk;
  }

  public static void install(JdkClasses jdk) {
    installed = new FutureHooks(jdk);
  }

  @Override
  protected synchronized MillraceAgentHooks started() {
    if (!patched) {
      try {
        rehearse();
        jdk.redefine(FutureAdvice.patchedFutures());
        patched = true;
      } catch (Throwable failure) {
        Messages.print("Millrace's pools cannot see into plain futures: " + Text.oneLine(failure));
        throw new IllegalStateException(failure); // The guest goes on as without an agent.
      }
    }
    return this;
  }

  /** Throws if the JDK's fields cannot be read. It also loads what a short stack could not. */
  @SuppressWarnings("FutureReturnValueIgnored") // The task is only looked at.
  private void rehearse() {
    CompletableFuture<?> future = new CompletableFuture<>().completeAsync(() -> 0, this::futureOf);
    future.completeExceptionally(new CompletionException(null));
    failed(future, null);
    collected(FutureResults.of(future), this);
    Objects.requireNonNull(thrownBy(future), "the failure of a future");
  }

  @Override
  protected @Nullable CompletableFuture<?> futureOf(Object task) {
    return StageTasks.futureOf(task);
  }

  @Override
  protected @Nullable Throwable thrownBy(CompletableFuture<?> future) {
    return failures.thrownBy(future);
  }

  @Override
  protected void onCollection(CompletableFuture<?> future, Runnable action) {
    failures.whenCollected(future, action);
  }

  @Override
  public void failed(CompletableFuture<?> future, @Nullable Object input) {
    if (FutureResults.exceptionIn(input) == null) { // Otherwise it has only passed a failure on.
      failures.thrown(future);
    }
  }

  @Override
  public void collected(@Nullable Object result, @Nullable Object callback) {
    // The callback of orTimeout only cancels its timer.
    if (FutureResults.exceptionIn(result) != null
        && (callback == null || !StageTasks.isJdksOwn(callback))) {
      failures.collected(result);
    }
  }

  @Override
  public void collectedFrom(@Nullable CompletableFuture<?> future) {
    if (future != null) {
      failures.collected(FutureResults.of(future));
    }
  }
}
