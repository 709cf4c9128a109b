package dev.millrace.monitor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ExecutorBuilder;
import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.PoolSettings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * Pools, a monitor on a clock that the test moves, and the log. Fails a test that leaves a thread.
 */
abstract class Fixture {
  private static final Logger LOGGER = Logger.getLogger("dev.millrace");

  /** What has been logged, with levels and stack traces. */
  final List<String> log = new CopyOnWriteArrayList<>();

  /** Opens when the test ends, if not before. */
  final CountDownLatch gate = new CountDownLatch(1);

  Monitor monitor;

  private final AtomicLong clock = new AtomicLong();
  private final List<ManagedPool> pools = new ArrayList<>();
  private final Deque<AutoCloseable> toClose = new ArrayDeque<>();

  @BeforeEach
  void captureLog() {
    LOGGER.setFilter(line -> !log.add(line.getLevel() + " " + new SimpleFormatter().format(line)));
  }

  @AfterEach
  void cleanUp() throws Exception {
    gate.countDown();
    while (!toClose.isEmpty()) {
      toClose.removeLast().close();
    }
    for (ManagedPool pool : pools) {
      pool.shutdownNow();
      assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
    }
    eventually().untilAsserted(() -> assertThat(ourThreads()).isEmpty());
    LOGGER.setFilter(null);
  }

  static ConditionFactory eventually() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .atMost(Duration.ofSeconds(20));
  }

  static List<Thread> ourThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(t -> t.getName().matches("millrace-(monitor|alarms|console).*|HTTP-Dispatcher"))
        .toList();
  }

  <T extends AutoCloseable> T closeLater(T resource) {
    toClose.add(resource);
    return resource;
  }

  <P extends ManagedPool> P manage(P pool) {
    pools.add(pool);
    return pool;
  }

  /** Returns a pool with settings such as {@code threads=1}. */
  MillraceExecutor pool(String name, String... settings) {
    Map<String, String> values = new HashMap<>();
    for (String setting : settings) {
      int equals = setting.indexOf('=');
      values.put(setting.substring(0, equals), setting.substring(equals + 1));
    }
    ExecutorBuilder builder = MillraceExecutor.builder(name).settings(PoolSettings.of(values));
    return manage(builder.build());
  }

  /** Starts a monitor that takes its readings in {@link #advance}. */
  Monitor start(Monitor.Builder builder) {
    monitor = closeLater(builder.interval(Duration.ofMinutes(1)).nanoClock(clock::get).start());
    return monitor;
  }

  /** Moves the monitor's clock on, without a reading. */
  void passTime(Duration time) {
    clock.addAndGet(time.toNanos());
  }

  /** Moves the monitor's clock on, and has it read every pool. */
  void advance(int seconds) throws Exception {
    // The history keeps one reading for each millisecond of the wall clock.
    long last = System.currentTimeMillis();
    eventually().until(() -> System.currentTimeMillis() > last);
    clock.addAndGet(SECONDS.toNanos(seconds));
    monitor.sampler().readNow().get();
  }

  MonitoredPool monitored(RegisteredPool pool) {
    return monitor.sampler().find(pool.id());
  }

  List<String> notices(RegisteredPool pool, AlarmKind kind) {
    return monitored(pool).alarms.noticesOldestFirst().stream()
        .filter(notice -> notice.kind() == kind)
        .map(notice -> notice.state() + " " + notice.message())
        .toList();
  }

  /** Returns the notices without the sentence that says where their culprit is submitted. */
  List<String> briefNotices(RegisteredPool pool, AlarmKind kind) {
    return notices(pool, kind).stream()
        .map(notice -> notice.replaceAll(" It is submitted at .*", ""))
        .toList();
  }

  void waitAtGate() {
    try {
      gate.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Keeps so many more of the pool's threads at the gate. */
  void occupy(Executor pool, int threads) throws InterruptedException {
    CountDownLatch started = new CountDownLatch(threads);
    for (int i = 0; i < threads; i++) {
      pool.execute(
          () -> {
            started.countDown();
            waitAtGate();
          });
    }
    started.await();
  }

  static void enqueue(Executor pool, int tasks) {
    for (int i = 0; i < tasks; i++) {
      pool.execute(() -> {});
    }
  }

  /** Runs so many tasks that throw, and waits until they are counted. */
  static void fail(ManagedPool pool, int tasks, RuntimeException thrown) {
    long expected = pool.stats().failed() + tasks;
    for (int i = 0; i < tasks; i++) {
      pool.execute(
          () -> {
            throw thrown;
          });
    }
    eventually().until(() -> pool.stats().failed() == expected);
    awaitRest(pool);
  }

  static void awaitRest(ManagedPool pool) {
    eventually().until(() -> pool.stats().queued() == 0 && pool.stats().activeThreads() == 0);
  }

  static void awaitRunning(ManagedPool pool, Duration age) {
    eventually()
        .until(() -> pool.runningTasks(false).stream().anyMatch(t -> t.age().compareTo(age) >= 0));
  }

  /** A task that stays at the gate, and holds the lock that its {@code toString} needs. */
  final class LockedTask implements Runnable {
    @Override
    public synchronized void run() {
      waitAtGate();
    }

    @Override
    public synchronized String toString() {
      return "unlocked";
    }
  }

  /** A task of the given kind. */
  record Job(String kindName, Runnable work) implements Runnable, dev.millrace.task.Named {
    @Override
    public void run() {
      work.run();
    }
  }

  record Named(String name, Runnable work) implements Runnable {
    @Override
    public void run() {
      work.run();
    }

    @Override
    public String toString() {
      return name;
    }
  }
}
