package dev.millrace.spring;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.task.Prioritized;
import dev.millrace.task.TaskFuture;
import java.lang.System.Logger.Level;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/** A pool that passes every task through a {@link TaskDecorator}, on the submitting thread. */
class DecoratingExecutor extends MillraceExecutor implements Drain.Participant {
  /** By decorated task, the future inside it, unless that is one that the pool tracks itself. */
  private final Map<Runnable, Future<?>> hidden = Collections.synchronizedMap(new WeakHashMap<>());

  /** Can change, as that of Spring's executor can. */
  volatile @Nullable TaskDecorator decorator;

  DecoratingExecutor(ExecutorBuilder builder, @Nullable TaskDecorator decorator) {
    super(builder);
    this.decorator = decorator;
  }

  @Override
  public void execute(Runnable task) {
    super.execute(decorate(Objects.requireNonNull(task, "task")));
  }

  private Runnable decorate(Runnable task) {
    TaskDecorator current = decorator;
    Runnable decorated = current == null ? task : current.decorate(task);
    if (decorated == task) {
      return task;
    }
    if (task instanceof AsynchronousCompletionTask) {
      // The pool drops no task with this marker, since it could not complete the future behind it.
      decorated = (Runnable & AsynchronousCompletionTask) decorated::run;
    } else if (task instanceof Prioritized ranked && ranked.priority() != 0) {
      decorated = new Ranked(decorated, ranked.priority());
    }
    if (task instanceof Future<?> future && !(task instanceof TaskFuture)) {
      hidden.put(decorated, future);
    }
    return decorated;
  }

  private record Ranked(Runnable task, int priority) implements Runnable, Prioritized {
    @Override
    public void run() {
      task.run();
    }
  }

  /**
   * Runs a task for {@code submitCompletable}. As with Spring's own, ending the future early keeps
   * the task from starting but does not interrupt it. Unlike that, it also completes if the task is
   * dropped or times out.
   */
  @SuppressWarnings("NullAway") // On Java 17 it cannot see that core's tasks may return null.
  <T> CompletableFuture<T> complete(Callable<T> task) {
    AtomicReference<@Nullable Future<T>> handedOut = new AtomicReference<>();
    // A copy, because ending the pool's own stage would interrupt the task.
    CompletableFuture<T> result =
        supply(() -> handedOut.get() != null && handedOut.get().isDone() ? null : task.call())
            .copy();
    handedOut.set(result);
    return result;
  }

  @Override
  public Drain.Ending ending() {
    return Drain.Ending.DRAINS;
  }

  @Override
  public boolean hasWorkToFinish() {
    // Completed first: a task that ends between the two reads must not hide one that is left.
    return getCompletedTaskCount() < getTaskCount();
  }

  /** Spring discards what this returns, so the loss is logged here. */
  @Override
  public List<Runnable> shutdownNow() {
    int running = getActiveCount();
    List<Runnable> queued = super.shutdownNow();
    queued.stream().map(hidden::remove).filter(Objects::nonNull).forEach(it -> it.cancel(false));
    if (running > 0 || !queued.isEmpty()) {
      ContextPools.LOG.log(
          Level.WARNING,
          "Pool \"%s\" was stopped with tasks in flight: %s interrupted, %s never started."
              .formatted(name(), running, queued.size()));
    }
    return queued;
  }
}
