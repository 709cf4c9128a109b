package dev.millrace.monitoring;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.PoolRegistry;
import dev.millrace.Tuner;
import dev.millrace.WatchedPool;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.spi.ManagedProbe;
import dev.millrace.spi.PoolProbe;
import dev.millrace.stats.SettingsChange;
import dev.millrace.testing.Await;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What an agent needs, which watches pools that nobody has chosen. */
class WatchAnyPoolTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final String name = uniqueName();

  private static ThreadPoolExecutor oneThread() {
    return new ThreadPoolExecutor(1, 1, 1, HOURS, new LinkedBlockingQueue<>());
  }

  /** Returns a probe with the given results, by the name of the method. */
  private static <P extends PoolProbe> P probe(Class<P> type, Map<String, Object> results) {
    InvocationHandler handler =
        (self, method, arguments) ->
            method.isDefault() && !results.containsKey(method.getName())
                ? InvocationHandler.invokeDefault(self, method, arguments)
                : results.get(method.getName());
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  @Test
  void poolWhoseConstructorNeverRanIsWatchedWithoutFigures() throws Exception {
    Class<?> unsafe = Class.forName("sun.misc.Unsafe"); // As a mocking library makes one.
    Field instance = unsafe.getDeclaredField("theUnsafe");
    instance.setAccessible(true);
    Object mock =
        unsafe
            .getMethod("allocateInstance", Class.class)
            .invoke(instance.get(null), ThreadPoolExecutor.class);

    try (WatchedPool watched = PoolRegistry.watch(name, (ThreadPoolExecutor) mock)) {
      assertThat(PoolRegistry.watched()).contains(watched);
      assertThat(watched.stats().queued()).isEmpty();
      assertThat(watched.origins()).doesNotContainKey(Setting.MAX_THREADS).isNotEmpty();
      assertThatThrownBy(() -> watched.retune("console", "threads=2"))
          .isInstanceOf(SettingsException.class);
    } finally {
      Reference.reachabilityFence(mock);
    }
  }

  @Test
  void poolWithNoQueueLosesOnlyTheQueuesFigures() {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(1, 1, 1, HOURS, new LinkedBlockingQueue<>()) {
          @Override
          public BlockingQueue<Runnable> getQueue() {
            return null;
          }
        };

    try (WatchedPool watched = PoolRegistry.watch(name, pool)) {
      Await.untilAsserted(() -> assertThat(watched.stats().coreThreads()).hasValue(1));
      assertThat(watched.stats().queued()).isEmpty();
    } finally {
      Reference.reachabilityFence(pool);
    }
  }

  @Test
  void collectedPoolLeavesNothingInTheRegistry() {
    Reference<WatchedPool> watched = new WeakReference<>(PoolRegistry.watch(name, oneThread()));

    Await.untilAsserted(
        () -> {
          System.gc();
          assertThat(PoolRegistry.watched()).noneMatch(pool -> pool.name().equals(name));
        });

    Await.collected(watched);
  }

  /** Returns a pool whose one thread is at the gate, with a task for a second one. */
  private ThreadPoolExecutor backedUp(Gate gate) {
    ThreadPoolExecutor pool = pools.manage(oneThread());
    pool.execute(gate);
    pool.execute(gate);
    gate.awaitArrivals(1);
    return pool;
  }

  /** The code of an application, which has a class loader of its own. */
  public static final class Retuner implements Consumer<WatchedPool> {
    @Override
    public void accept(WatchedPool pool) {
      pool.retune("application", "threads=2");
    }
  }

  private static final class Application extends ClassLoader {
    @SuppressWarnings("unchecked")
    Reference<ClassLoader> retune(WatchedPool pool)
        throws IOException, ReflectiveOperationException {
      String file = "/" + Retuner.class.getName().replace('.', '/') + ".class";
      try (InputStream in = Retuner.class.getResourceAsStream(file)) {
        byte[] code = in.readAllBytes();
        Object retuner = defineClass(null, code, 0, code.length).getConstructor().newInstance();
        ((Consumer<WatchedPool>) retuner).accept(pool);
      }
      return new WeakReference<>(this);
    }
  }

  @Test
  void workerThatAResizeStartsDoesNotHoldTheCodeThatAskedForIt() throws Exception {
    Gate gate = pools.gate();

    Reference<ClassLoader> loader =
        new Application().retune(PoolRegistry.watch(name, backedUp(gate)));

    gate.awaitArrivals(2);
    Await.collected(loader);
  }

  @Test
  void workerThatAResizeStartsInheritsFromTheProbesThread() {
    Gate gate = pools.gate();
    ClassLoader loader = new Application();
    ThreadFactory threads =
        task -> {
          Thread thread = new Thread(task);
          thread.setContextClassLoader(loader);
          return thread;
        };
    PoolProbe probe = probe(PoolProbe.class, Map.of("setterThreads", Optional.of(threads)));

    PoolRegistry.watch(name, backedUp(gate), probe).retune("console", "threads=2");

    gate.awaitArrivals(2);
    assertThat(gate.threads().get(1).getContextClassLoader()).isSameAs(loader);
  }

  @Test
  void poolThatMustKeepOneThreadHasOnlyAlarms() {
    ThreadPoolExecutor pool = pools.manage(oneThread());
    WatchedPool watched =
        PoolRegistry.watch(name, pool, probe(PoolProbe.class, Map.of("isResizable", false)));

    assertThatThrownBy(() -> watched.retune("console", "threads=2"))
        .hasMessageContainingAll("core-threads: 2", "counts on one thread");
    try (Tuner file = new Tuner("file")) {
      String alarm = "alarms.stalled.enabled";
      SettingsDocument document =
          SettingsDocument.of(
              Map.of(
                  "millrace.defaults.threads", "2", "millrace.pools." + name + "." + alarm, "no"));
      assertThat(file.apply(document)).extracting(SettingsChange::key).containsExactly(alarm);
    }
    assertThat(pool.getMaximumPoolSize()).isEqualTo(1);
  }

  @Test
  void poolOfAnotherCopyOfMillraceKeepsItsOwnSettings() {
    ThreadPoolExecutor pool = pools.manage(oneThread());
    Map<String, Object> results =
        Map.of(
            "settings", PoolSettings.empty().with(Setting.QUEUE_CAPACITY, 5),
            "origins", Map.of(Setting.QUEUE_CAPACITY, SettingOrigin.CODE),
            "retune", List.of(new SettingsChange(name, "key", "from", "to", "console")));
    try (Tuner file = new Tuner("file")) {
      String key = "millrace.pools." + name + ".threads";
      file.apply(SettingsDocument.of(Map.of(key, "2")));
      WatchedPool watched = PoolRegistry.watch(name, pool, probe(ManagedProbe.class, results));
      file.apply(SettingsDocument.of(Map.of(key, "3")));

      assertThat(watched.settings()).isSameAs(results.get("settings"));
      assertThat(watched.origins()).isSameAs(results.get("origins"));
      assertThat(watched.retune("console", "threads=4")).isSameAs(results.get("retune"));
    }
    assertThat(pool.getMaximumPoolSize()).isEqualTo(1);
    assertThat(pools.log().records(name, "takes no settings from file")).hasSize(1);
  }

  @Test
  void watchingMakesNoReaderBeforeItIsNeededAndNeverTheCommonPool() throws Exception {
    String log = ForkedJvm.run(Program.class, List.of("-Xlog:class+load")).outputOfSuccess();

    assertThat(log).containsSubsequence("plain pool read", "SynchronousQueue ", "parallelism 77");
  }

  static final class Program {
    public static void main(String[] arguments) {
      ThreadPoolExecutor plain = oneThread();
      PoolRegistry.watch("plain", plain).stats();
      System.out.println(PoolRegistry.watch("plain", plain).settings());
      System.out.println("plain pool read");
      ThreadPoolExecutor subclass =
          new ThreadPoolExecutor(1, 1, 1, HOURS, new LinkedBlockingQueue<>()) {
            @Override
            protected void terminated() {}
          };
      PoolRegistry.watch("subclass", subclass).stats();
      subclass.shutdown();
      System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "77");
      System.out.println("parallelism " + ForkJoinPool.getCommonPoolParallelism());
    }
  }
}
