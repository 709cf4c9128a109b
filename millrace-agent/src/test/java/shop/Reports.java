package shop;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/** A pool whose threads inherit everything from the thread that starts them. */
public final class Reports {
  private static final List<Thread> THREADS = new CopyOnWriteArrayList<>();
  private static final ExecutorService POOL =
      Executors.newFixedThreadPool(
          1,
          body -> {
            Thread thread = new Thread(body);
            THREADS.add(thread);
            return thread;
          });

  private Reports() {}

  static void fill() {
    for (int i = 0; i < 3; i++) {
      POOL.execute(new Semaphore(0)::acquireUninterruptibly);
    }
  }

  static List<String> threads() {
    return THREADS.stream()
        .map(
            thread ->
                thread.getThreadGroup().getName()
                    + " "
                    + thread.getContextClassLoader().getName()
                    + " "
                    + thread.isDaemon())
        .toList();
  }

  public static final class InOrder {
    private static ExecutorService single;

    private InOrder() {}

    static void make() {
      single = Executors.newSingleThreadExecutor();
      single.execute(() -> {});
    }
  }
}
