package dev.millrace.bench.pool;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.util.BlockingArrayQueue;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/**
 * Jetty's pool as an {@code ExecutorService}. It has no {@code submit} of its own, and gets the
 * JDK's: a {@code FutureTask} given to {@code execute}. Jetty's one way to stop waits for the
 * threads, so both ways to shut down do.
 */
final class JettyPool extends AbstractExecutorService {
  private final QueuedThreadPool pool;

  JettyPool(int workers, int capacity) {
    // Its own kind of queue, at full size from the start so that it never grows.
    pool = new QueuedThreadPool(workers, workers, new BlockingArrayQueue<>(capacity));
    // Reserved threads serve only tryExecute, and would be missing from the workers.
    pool.setReservedThreads(0);
    // Idle workers wait without a timer.
    pool.setIdleTimeout(0);
    LifeCycle.start(pool);
  }

  @Override
  public void execute(Runnable task) {
    pool.execute(task);
  }

  @Override
  public void shutdown() {
    LifeCycle.stop(pool);
  }

  @Override
  public List<Runnable> shutdownNow() {
    shutdown();
    return List.of();
  }

  @Override
  public boolean isShutdown() {
    return !pool.isRunning();
  }

  @Override
  public boolean isTerminated() {
    return pool.isStopped();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) {
    return isTerminated();
  }
}
