package dev.millrace.examples.service;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.scheduling.annotation.Async;
import org.springframework.stereotype.Component;

/** The shop's slow work, on the pools of {@link PoolConfiguration}. */
@Component
class Orders {
  record Invoice(long order, String billedOn) {}

  @Async("orderExecutor")
  CompletableFuture<Invoice> bill(long order) throws InterruptedException {
    waitForAnotherService();
    return CompletableFuture.completedFuture(new Invoice(order, Thread.currentThread().getName()));
  }

  @Async("auditExecutor")
  void audit() throws InterruptedException {
    waitForAnotherService();
  }

  @Async
  void sendNewsletter() throws InterruptedException {
    waitForAnotherService();
  }

  private static void waitForAnotherService() throws InterruptedException {
    Thread.sleep(ThreadLocalRandom.current().nextLong(10, 60));
  }
}
