package dev.millrace.examples;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;

/** Sends requests to one shop, and measures what those who only browse see. */
final class Customers {
  private final Shop shop;
  private final LongAdder answered = new LongAdder();
  private final LongAccumulator slowestNanos = new LongAccumulator(Math::max, 0);

  Customers(Shop shop) {
    this.shop = shop;
  }

  /** Looks at two products and places an order, without waiting for the answers. */
  void visit(int number) {
    browse(2 * number);
    browse(2 * number + 1);
    var unused = shop.bill(number);
  }

  private void browse(int product) {
    long sent = System.nanoTime();
    var unused =
        shop.browse(product)
            .thenRun(
                () -> {
                  slowestNanos.accumulate(System.nanoTime() - sent);
                  answered.increment();
                });
  }

  /** Returns how many were answered since the last call, and the time that the slowest took. */
  String report() {
    return "%8d %,6d ms"
        .formatted(answered.sumThenReset(), NANOSECONDS.toMillis(slowestNanos.getThenReset()));
  }
}
