package dev.millrace.reliability;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts how many threads are inside a section, and remembers the most. */
final class Gauge {
  private final AtomicInteger inside = new AtomicInteger();
  private final AtomicInteger most = new AtomicInteger();

  void run(Runnable section) {
    most.accumulateAndGet(inside.incrementAndGet(), Math::max);
    try {
      section.run();
    } finally {
      inside.decrementAndGet();
    }
  }

  int most() {
    return most.get();
  }
}
