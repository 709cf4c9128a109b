package shop;

import static java.util.concurrent.CompletableFuture.runAsync;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.task.Named;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** An application that has Millrace itself. */
public final class OwnPools {
  private static final List<ThreadPoolExecutor> KEPT = new ArrayList<>();
  private static final CountDownLatch INTERRUPTED = new CountDownLatch(1);

  private static MillraceExecutor sizing;
  private static MillraceScheduler timers;
  private static Reference<ClassLoader> deployment;

  private OwnPools() {}

  private record Report(String kindName) implements Runnable, Named {
    @Override
    public void run() {
      try {
        new CountDownLatch(1).await();
      } catch (InterruptedException e) {
        INTERRUPTED.countDown();
      }
    }
  }

  /** One task has failed, at once. A lane has one stuck and two queued, while threads are free. */
  static void startOrders() throws Exception {
    MillraceExecutor orders =
        MillraceExecutor.builder("orders")
            .threads(3)
            .queueCapacity(50)
            .lane("partner", lane -> lane.maxConcurrency(1))
            .settings(PoolSettings.of(Map.of("alarms.stuck-task.threshold", "100ms")))
            .onFailure(failure -> {})
            .build();
    KEPT.add(orders);
    runAsync(OwnPools::decline, orders);
    orders.awaitIdle(Duration.ofSeconds(60));
    orders.lane("partner").execute(new Report("monthly"));
    orders.lane("partner").execute(() -> {});
    orders.lane("partner").execute(() -> {});
  }

  private static void decline() {
    throw new IllegalStateException("card declined");
  }

  static void awaitInterrupt() throws InterruptedException {
    INTERRUPTED.await();
  }

  static void startTunable() {
    sizing = MillraceExecutor.builder("sizing").autoSize(1, 8).build();
    timers = MillraceScheduler.builder("timers").threads(1, 4).build();
  }

  static String sizes() {
    return "%s %s %s, %s"
        .formatted(
            sizing.settings().get(Setting.AUTO_SIZE).orElseThrow(),
            sizing.getMaximumPoolSize(),
            sizing.stats().queueCapacity(),
            timers.getMaximumPoolSize());
  }

  static String startSubclass() {
    MillraceExecutor pool =
        new MillraceExecutor(2, 2, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>()) {};
    KEPT.add(pool);
    return pool.name();
  }

  /** Loads another copy of this application and of Millrace, as a servlet container does. */
  static void deploy() throws ReflectiveOperationException {
    URL[] path = {locationOf(OwnPools.class), locationOf(MillraceExecutor.class)};
    // As a parent, the platform's loader would find the Millrace that is on the module path.
    ClassLoader loader = new URLClassLoader(path, null);
    deployment = new WeakReference<>(loader);
    Object application = loader.loadClass(Deployed.class.getName()).getConstructor().newInstance();
    KEPT.add((ThreadPoolExecutor) ((Supplier<?>) application).get());
  }

  private static URL locationOf(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }

  /** Its pool is abandoned without a shutdown, so only a weak reference can let it go. */
  public static final class Deployed implements Supplier<ThreadPoolExecutor> {
    public Deployed() {}

    @Override
    public ThreadPoolExecutor get() {
      MillraceExecutor pool =
          MillraceExecutor.builder("deployed")
              .threads(0, 1)
              .keepAlive(Duration.ofMillis(10))
              .onFailure(failure -> {})
              .build();
      runAsync(OwnPools::decline, pool);
      return pool;
    }
  }

  static boolean undeploy() {
    KEPT.removeIf(pool -> pool.getClass().getClassLoader() == deployment.get());
    System.gc();
    return deployment.refersTo(null);
  }
}
