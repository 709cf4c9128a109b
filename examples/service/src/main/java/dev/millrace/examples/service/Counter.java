package dev.millrace.examples.service;

import dev.millrace.examples.service.Orders.Invoice;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.concurrent.CompletableFuture;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Where orders come in: over HTTP, and from a job that gives the console something to show. */
@RestController
class Counter {
  private final Orders orders;

  Counter(Orders orders) {
    this.orders = orders;
  }

  @GetMapping("/orders/{order}")
  CompletableFuture<Invoice> order(@PathVariable long order) throws InterruptedException {
    return orders.bill(order);
  }

  /** Places 10 to 300 orders a second, in a wave that starts anew twice a minute. */
  @Scheduled(fixedDelay = 100)
  void placeOrders() throws InterruptedException {
    int wave = LocalTime.now(ZoneOffset.UTC).getSecond() % 30;
    for (int order = 0; order <= wave; order++) {
      CompletableFuture<Invoice> unused = orders.bill(order);
    }
    orders.audit();
    orders.sendNewsletter();
  }

  /** Always fails. Spring logs that and goes on, and the pool counts it. */
  @Scheduled(initialDelayString = "${service.first-stock-check}", fixedRate = 60_000)
  void checkStock() {
    throw new IllegalStateException("The warehouse does not answer (on purpose)");
  }
}
