package shop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;

/** Uses pools of its own and one of its host's, and shuts down only one. */
public final class Plugin implements AutoCloseable {
  private final ThreadPoolExecutor pool =
      new ThreadPoolExecutor(0, 1, 1, MILLISECONDS, new LinkedBlockingQueue<>()) {
        @Override
        public int getActiveCount() {
          return super.getActiveCount();
        }
      };
  private static final ExecutorService STATIC = Executors.newFixedThreadPool(1);

  private final Semaphore gate = new Semaphore(0);

  /** It makes no thread, so its task stays queued. */
  private final ExecutorService threadless = Executors.newFixedThreadPool(1, body -> null);

  private static final class Broken extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private record Wrapper(Runnable task) implements Runnable {
    @Override
    public void run() {
      task.run();
    }
  }

  public static final class Brief {
    public Brief() {
      Executors.newFixedThreadPool(1, body -> null).execute(() -> {});
    }
  }

  public Plugin(ExecutorService hosts) {
    for (ExecutorService each : List.of(pool, hosts, threadless)) {
      each.submit(
          () -> {
            throw new Broken();
          });
      each.execute(new Wrapper(gate::acquireUninterruptibly));
    }
  }

  @Override
  public void close() {
    gate.release(2);
    STATIC.execute(() -> {});
    STATIC.shutdown();
  }
}
