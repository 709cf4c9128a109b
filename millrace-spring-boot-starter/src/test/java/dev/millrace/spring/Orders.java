package dev.millrace.spring;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.springframework.scheduling.annotation.Async;

/** An asynchronous method of each return type, on the executor that {@code on} names. */
@Async("${on:}")
class Orders {
  public void bill(Callable<?> job) throws Exception {
    job.call();
  }

  public Future<?> quote(Callable<?> job) throws Exception {
    return CompletableFuture.completedFuture(job.call());
  }

  public CompletableFuture<?> ship(Callable<CompletableFuture<?>> job) throws Exception {
    return job.call();
  }
}
