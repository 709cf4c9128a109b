package dev.millrace.examples.service;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.scheduling.annotation.Async;
import org.springframework.stereotype.Component;

/** The shop's slow work, on the two pools of {@code application.yml}. */
@Component
class Orders {
  record Invoice(long order, String billedOn) {}

  // doc:start
  @Async("orders")
  CompletableFuture<Invoice> bill(long order) throws InterruptedException {
    waitForAnotherService();
    return CompletableFuture.completedFuture(new Invoice(order, Thread.currentThread().getName()));
  }

  // doc:end

  @Async("mail")
  void sendNewsletter() throws InterruptedException {
    waitForAnotherService();
  }

  private static void waitForAnotherService() throws InterruptedException {
    Thread.sleep(ThreadLocalRandom.current().nextLong(10, 60));
  }
}
