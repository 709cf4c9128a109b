package dev.millrace.examples;

import dev.millrace.MillraceExecutor;
import dev.millrace.examples.ConsoleDemo.Job;
import java.net.SocketTimeoutException;
import java.util.concurrent.RejectedExecutionException;

/** The console demo's incident: one of the three services that an order needs turns slow. */
// The pool reports a failure that nobody collects, so the futures can be dropped.
@SuppressWarnings("FutureReturnValueIgnored")
final class Checkout {
  private static final int CARRIER_TIMEOUT_MILLIS = 3_000;

  final MillraceExecutor pool =
      MillraceExecutor.builder("checkout").autoSize(8, 64).queueCapacity(2_000).build();

  /** Written by the demo's main thread. */
  volatile boolean carrierIsSlow;

  void placeOrder(int order) {
    try {
      reserveStock(order);
      sendReceipt();
      quoteShipping(order);
    } catch (RejectedExecutionException full) {
      // The pool has counted it, and the console shows it.
    }
  }

  private void reserveStock(int order) {
    pool.submit(
        new Job(
            "Stock.reserve",
            "Reserve the stock of order " + order,
            () -> ConsoleDemo.waitAbout(25)));
  }

  private void sendReceipt() {
    pool.lane("receipts").submit(() -> ConsoleDemo.waitAbout(15));
  }

  private void quoteShipping(int order) {
    pool.submit(
        new Job("Shipping.quote", "Quote the shipping of order " + order, this::askCarrier));
  }

  private int askCarrier() throws InterruptedException, SocketTimeoutException {
    int millis = ConsoleDemo.waitAbout(carrierIsSlow ? 1_800 : 40);
    if (millis > CARRIER_TIMEOUT_MILLIS) {
      throw new SocketTimeoutException("The carrier did not answer");
    }
    return millis;
  }
}
