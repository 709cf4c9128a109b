package dev.millrace.agent.guest;

import dev.millrace.agent.support.FutureResults;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Knows which future's own callback threw each failure, and whether anybody has collected it.
 *
 * <p>The JDK boxes a failure once, and passes that box on to every stage that depends on the
 * future. So the box is the key, and a failure may be collected from any of those stages. That may
 * happen before it is recorded as thrown. The monitor guards the map and its values.
 */
final class StageFailures {
  private final Map<Object, Failure> byBox = new WeakHashMap<>();

  /** It holds nothing strongly, since it stays in the map for a while after its key has gone. */
  private static final class Failure {
    @Nullable Reference<Object> thrownIn;
    @Nullable Reference<Runnable> action;
    boolean collected;
  }

  /** Notes that a future has failed with what its own callback threw. */
  void thrown(CompletableFuture<?> future) {
    Object box = FutureResults.of(future);
    if (isFailure(box)) {
      synchronized (this) {
        failureIn(box).thrownIn = new WeakReference<>(future);
      }
    }
  }

  /** Notes that a future's result, of whatever sort, has been given to the application. */
  void collected(@Nullable Object result) {
    if (!isFailure(result)) {
      return;
    }
    Runnable action;
    synchronized (this) {
      Failure failure = failureIn(result);
      action = failure.action == null ? null : failure.action.get();
      failure.action = null;
      failure.collected = true;
    }
    if (action != null) {
      action.run();
    }
  }

  /** Returns what a future's own callback has thrown, as {@code get} would show it, or null. */
  @Nullable Throwable thrownBy(CompletableFuture<?> future) {
    Object box = FutureResults.of(future);
    Throwable thrown = FutureResults.thrownIn(box);
    if (thrown == null) {
      return null;
    }
    synchronized (this) {
      Failure failure = byBox.get(box);
      if (failure == null || failure.thrownIn == null || !failure.thrownIn.refersTo(future)) {
        return null;
      }
    }
    return thrown;
  }

  /** Runs an action when a future's failure is collected, or now if it has been. */
  void whenCollected(CompletableFuture<?> future, Runnable action) {
    synchronized (this) {
      Failure failure = byBox.get(FutureResults.of(future));
      if (failure != null && !failure.collected) {
        failure.action = new WeakReference<>(action);
        return;
      }
    }
    action.run();
  }

  private static boolean isFailure(@Nullable Object result) {
    return FutureResults.thrownIn(result) != null;
  }

  private Failure failureIn(@Nullable Object box) {
    Failure failure = byBox.get(box);
    if (failure == null) {
      failure = new Failure();
      byBox.put(box, failure);
    }
    return failure;
  }
}
