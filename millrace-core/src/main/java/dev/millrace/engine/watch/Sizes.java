package dev.millrace.engine.watch;

import static dev.millrace.settings.Setting.CORE_THREADS;
import static dev.millrace.settings.Setting.CORE_TIMEOUT;
import static dev.millrace.settings.Setting.KEEP_ALIVE;
import static dev.millrace.settings.Setting.MAX_THREADS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;

/** The four settings that a {@link ThreadPoolExecutor} has getters and setters for. */
public final class Sizes {
  public static final List<Setting<?>> KEYS =
      List.of(CORE_THREADS, MAX_THREADS, CORE_TIMEOUT, KEEP_ALIVE);

  private Sizes() {}

  /** Returns all four, or throws what a getter throws. */
  static PoolSettings read(ThreadPoolExecutor pool) {
    return PoolSettings.empty()
        .with(CORE_THREADS, pool.getCorePoolSize())
        .with(MAX_THREADS, pool.getMaximumPoolSize())
        .with(CORE_TIMEOUT, pool.allowsCoreThreadTimeOut())
        .with(KEEP_ALIVE, Duration.ofNanos(pool.getKeepAliveTime(NANOSECONDS)));
  }

  /** Returns the keys whose value in {@code wanted} is not the one in {@code actual}. */
  static List<Setting<?>> unmet(PoolSettings wanted, PoolSettings actual) {
    return KEYS.stream()
        .filter(key -> wanted.keys().contains(key) && !wanted.get(key).equals(actual.get(key)))
        .toList();
  }

  /**
   * Calls the setters of the given values, in an order in which the JDK accepts each step: the core
   * size never passes the maximum, and core threads never time out after a keep-alive of zero.
   */
  static void write(ThreadPoolExecutor pool, PoolSettings values) {
    Runnable core = setter(values, CORE_THREADS, pool::setCorePoolSize);
    Runnable max = setter(values, MAX_THREADS, pool::setMaximumPoolSize);
    Runnable timeout = setter(values, CORE_TIMEOUT, pool::allowCoreThreadTimeOut);
    Runnable keepAlive =
        setter(values, KEEP_ALIVE, time -> pool.setKeepAliveTime(time.toNanos(), NANOSECONDS));
    boolean grows = values.get(CORE_THREADS).orElse(0) > pool.getCorePoolSize();
    boolean timesOut = values.get(CORE_TIMEOUT).orElse(false);
    (grows ? List.of(max, core) : List.of(core, max)).forEach(Runnable::run);
    (timesOut ? List.of(keepAlive, timeout) : List.of(timeout, keepAlive)).forEach(Runnable::run);
  }

  private static <T> Runnable setter(PoolSettings values, Setting<T> key, Consumer<T> setter) {
    return () -> values.get(key).ifPresent(setter);
  }
}
