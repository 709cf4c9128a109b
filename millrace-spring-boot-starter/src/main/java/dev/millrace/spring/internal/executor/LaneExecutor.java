package dev.millrace.spring.internal.executor;

import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.spring.internal.context.ContextPools;
import java.util.Comparator;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskRejectedException;

/**
 * The bean of a lane under {@code millrace.lanes}. It has no lifecycle and no decorator of its own:
 * a lane ends with its pool, and its tasks pass through the pool's {@code execute}.
 */
// Not final, so that Spring can proxy it.
class LaneExecutor implements AsyncTaskExecutor {
  private final String poolName;
  private final String laneName;
  private final ContextPools pools;

  /** Found on first use, since the application may build its pool later. Any submitter sets it. */
  private volatile @Nullable MillraceExecutor pool;

  LaneExecutor(String poolName, String laneName, ContextPools pools) {
    this.poolName = poolName;
    this.laneName = laneName;
    this.pools = pools;
  }

  @Override
  public void execute(Runnable task) {
    inLane(
        lane -> {
          lane.execute(task);
          return task;
        });
  }

  @Override
  public Future<?> submit(Runnable task) {
    return inLane(lane -> lane.submit(task));
  }

  @Override
  public <T> Future<T> submit(Callable<T> task) {
    return inLane(lane -> lane.submit(task));
  }

  @Override
  public CompletableFuture<Void> submitCompletable(Runnable task) {
    return submitCompletable(Executors.<Void>callable(task, null));
  }

  @Override
  public <T> CompletableFuture<T> submitCompletable(Callable<T> task) {
    return inLane(lane -> DecoratingExecutor.complete(task, lane::supply));
  }

  private <T> T inLane(Function<Lane, T> submission) {
    try {
      return submission.apply(pool().lane(laneName));
    } catch (TaskRejectedException alreadySprings) {
      throw alreadySprings;
    } catch (RejectedExecutionException rejected) {
      throw new TaskRejectedException(String.valueOf(rejected.getMessage()), rejected);
    }
  }

  /** Prefers a running pool to one that it replaced, and this context's to an ancestor's. */
  private MillraceExecutor pool() {
    MillraceExecutor known = pool;
    if (known != null && !known.isShutdown()) {
      return known;
    }
    MillraceExecutor found =
        pools.visible().stream()
            .filter(it -> it.name().equals(poolName) && it instanceof MillraceExecutor)
            .map(MillraceExecutor.class::cast)
            .min(
                Comparator.comparing(MillraceExecutor::isShutdown)
                    .thenComparing(it -> !pools.owns(it)))
            .orElse(known);
    if (found == null) {
      throw new TaskRejectedException(
          "Lane \"%s\" refused a task: there is no Millrace pool \"%s\". Name it under millrace.pools."
              .formatted(laneName, poolName));
    }
    pool = found;
    return found;
  }
}
