package dev.millrace.spring.internal.executor;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.spi.CurrentTask;
import dev.millrace.spring.internal.naming.LogContext;
import dev.millrace.task.Prioritized;
import dev.millrace.task.TaskFuture;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/**
 * A pool that passes every task through a {@link TaskDecorator}, on the submitting thread.
 *
 * <p>Core finds its own futures inside a decorator, by the contract of {@link
 * MillraceExecutor#MillraceExecutor(ExecutorBuilder)}. It judges any other task by the interfaces
 * that it implements, so the decorated task is given those of the original.
 */
class DecoratingExecutor extends MillraceExecutor implements Drainable {
  private static final System.Logger LOG = System.getLogger("dev.millrace");

  private final TaskDecorator decorator;

  DecoratingExecutor(ExecutorBuilder builder, TaskDecorator decorator) {
    super(builder);
    this.decorator = decorator;
  }

  @Override
  @SuppressWarnings("try") // The scope is there to be closed.
  public void execute(Runnable task) {
    Runnable decorated = decorate(Objects.requireNonNull(task, "task"));
    try (var scope = decorated == task ? null : CurrentTask.submitFor(task, LogContext.capture())) {
      super.execute(decorated);
    }
  }

  private Runnable decorate(Runnable task) {
    Runnable decorated = decorator.decorate(task);
    if (decorated == task) {
      return task;
    }
    if (task instanceof AsynchronousCompletionTask) {
      // The pool drops no task with this marker, since it could not complete the future behind it.
      return new StageTask(decorated);
    }
    if (task instanceof Future<?> future && !(task instanceof TaskFuture)) {
      // The pool cancels a future that it drops or never starts.
      return new DecoratedFuture<>(future, decorated);
    }
    if (task instanceof Prioritized prioritized && prioritized.priority() != 0) {
      return new PrioritizedTask(decorated, prioritized.priority());
    }
    return decorated;
  }

  /** A decorated task of a plain {@link CompletableFuture}. */
  record StageTask(Runnable decorated) implements Runnable, AsynchronousCompletionTask {
    @Override
    public void run() {
      decorated.run();
    }
  }

  private record PrioritizedTask(Runnable task, int priority) implements Runnable, Prioritized {
    @Override
    public void run() {
      task.run();
    }
  }

  /**
   * Runs a task for {@code submitCompletable}. As in Spring, cancelling the future keeps the task
   * from starting but does not interrupt it. Unlike in Spring, the future also completes if the
   * task is dropped or times out.
   */
  <T> CompletableFuture<T> complete(Callable<T> task) {
    return complete(task, this::supply);
  }

  /** As {@link #complete(Callable)}, through the {@code supply} of a pool or of a lane. */
  // On Java 17 NullAway cannot see that core's tasks may return null.
  @SuppressWarnings({"NullAway", "try"})
  static <T> CompletableFuture<T> complete(
      Callable<T> task, Function<Callable<T>, CompletableFuture<T>> supply) {
    AtomicReference<@Nullable Future<T>> returned = new AtomicReference<>();
    try (var scope = CurrentTask.submitFor(task, LogContext.capture())) {
      // A copy, because cancelling the pool's own future would interrupt the task.
      CompletableFuture<T> result =
          supply
              .apply(() -> returned.get() != null && returned.get().isDone() ? null : task.call())
              .copy();
      returned.set(result);
      return result;
    }
  }

  @Override
  public boolean hasWorkToFinish() {
    // Read the completed count first. Otherwise a task that is submitted and ends between the reads
    // could hide one that is still running.
    return getCompletedTaskCount() < getTaskCount();
  }

  /** Logs the tasks that are lost, because Spring discards the returned list. */
  @Override
  public List<Runnable> shutdownNow() {
    int running = getActiveCount();
    List<Runnable> queued = super.shutdownNow();
    if (running > 0 || !queued.isEmpty()) {
      LOG.log(
          Level.WARNING,
          "Pool \"%s\" was stopped with tasks in flight: %s interrupted, %s never started."
              .formatted(name(), running, queued.size()));
    }
    return queued;
  }
}
