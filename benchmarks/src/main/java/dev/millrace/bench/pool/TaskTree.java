package dev.millrace.bench.pool;

import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Tasks that submit tasks: a binary tree in which each node submits its two children.
 *
 * <p>The end is passed up the tree by whichever child finishes second. So no counter is shared by
 * more than two tasks, and the order in which a pool runs them makes no difference.
 */
final class TaskTree {
  private static final int LEVELS = 11;

  /** The tasks in the tree. */
  static final int SIZE = (1 << LEVELS) - 1;

  private final Executor pool;
  private final Semaphore finished = new Semaphore(0);
  private final Runnable root;

  TaskTree(Executor pool) {
    this.pool = pool;
    root = subtree(LEVELS, finished::release);
  }

  /** Submits the root, and returns when every task has run. */
  void run() throws InterruptedException {
    pool.execute(root);
    finished.acquire();
  }

  private Runnable subtree(int levels, Runnable whenFinished) {
    if (levels == 1) {
      return whenFinished;
    }
    var finishedChildren = new AtomicInteger();
    Runnable childFinished =
        () -> {
          if (finishedChildren.incrementAndGet() % 2 == 0) {
            whenFinished.run();
          }
        };
    Runnable left = subtree(levels - 1, childFinished);
    Runnable right = subtree(levels - 1, childFinished);
    return () -> {
      pool.execute(left);
      pool.execute(right);
    };
  }
}
