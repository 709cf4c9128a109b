package dev.millrace.spring;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.scheduling.annotation.Async;

/** A bean whose asynchronous methods run what a test gives them. */
class Jobs {
  @Async
  public <T> CompletableFuture<T> call(Callable<T> job) throws Exception {
    return CompletableFuture.completedFuture(job.call());
  }

  @Async("orders")
  public <T> CompletableFuture<T> callOnOrders(Callable<T> job) throws Exception {
    return CompletableFuture.completedFuture(job.call());
  }
}
