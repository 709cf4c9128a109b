package dev.millrace.bench.interfaces;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** A queue without a pool: the caller puts numbers, and one thread takes and adds them. */
final class Pipe {
  /** Ends a batch, and asks the consumer for its sum. */
  private record End(CompletableFuture<Long> sum) {}

  private final BlockingQueue<Object> queue;
  private final Thread consumer = new Thread(this::consume, "consumer");

  Pipe(BlockingQueue<Object> queue) {
    this.queue = queue;
    consumer.start();
  }

  void pass(int size) throws InterruptedException, ExecutionException {
    for (int i = 1; i <= size; i++) {
      queue.put(i);
    }
    var end = new End(new CompletableFuture<>());
    queue.put(end);
    Checks.expectSum(size, end.sum().get());
  }

  void close() {
    consumer.interrupt();
  }

  private void consume() {
    long sum = 0;
    try {
      while (true) {
        Object element = queue.take();
        if (element instanceof End end) {
          end.sum().complete(sum);
          sum = 0;
        } else {
          sum += (Integer) element;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
