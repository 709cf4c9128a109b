package dev.millrace.bench.interfaces;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/**
 * The workload of empty tasks that must run in order for each key. The keys are used in turn, and a
 * batch goes on from where the last one ended, so batches of any size reach all of them.
 */
final class Keys {
  private final BiConsumer<Integer, Runnable> executor;

  /** Boxed beforehand, so that no contender pays for it. */
  private final Integer[] keys;

  /** How many tasks of each key have run. It is plain, since the executor must order them. */
  private final int[] ran;

  private final AtomicInteger outOfOrder = new AtomicInteger();

  /** Written by the submitter. */
  private int nextKey;

  /** How many times the submitter has been through the keys. */
  private int round;

  Keys(int count, BiConsumer<Integer, Runnable> executor) {
    this.executor = executor;
    this.keys = IntStream.range(0, count).boxed().toArray(Integer[]::new);
    this.ran = new int[count];
  }

  void execute(int size) throws InterruptedException {
    var done = new CountDownLatch(size);
    int key = nextKey;
    int turn = round;
    for (int i = 0; i < size; i++) {
      executor.accept(keys[key], task(key, turn, done));
      if (++key == keys.length) {
        key = 0;
        turn++;
      }
    }
    nextKey = key;
    round = turn;
    done.await();
    Checks.expect("The tasks out of their key's order", 0, outOfOrder.get());
  }

  private Runnable task(int key, int turn, CountDownLatch done) {
    return () -> {
      if (ran[key]++ != turn) {
        outOfOrder.incrementAndGet();
      }
      done.countDown();
    };
  }
}
