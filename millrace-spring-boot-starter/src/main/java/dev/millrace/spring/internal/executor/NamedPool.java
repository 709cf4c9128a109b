package dev.millrace.spring.internal.executor;

import dev.millrace.ExecutorBuilder;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;

/** The bean of a pool under {@code millrace.pools}: both a Millrace and a Spring executor. */
// Not final, so that Spring can proxy it.
class NamedPool extends DecoratingExecutor implements AsyncTaskExecutor, DisposableBean {
  NamedPool(ExecutorBuilder builder, TaskDecorator decorator) {
    super(builder, decorator);
  }

  @Override
  public void execute(Runnable task) {
    try {
      super.execute(task);
    } catch (RejectedExecutionException rejected) {
      throw new TaskRejectedException(String.valueOf(rejected.getMessage()), rejected);
    }
  }

  @Override
  public CompletableFuture<Void> submitCompletable(Runnable task) {
    return complete(Executors.<Void>callable(task, null));
  }

  @Override
  public <T> CompletableFuture<T> submitCompletable(Callable<T> task) {
    return complete(task);
  }

  /** Spring would otherwise call {@code close()}, which waits for as long as a task takes. */
  @Override
  public void destroy() {
    shutdownNow();
  }
}
