package dev.millrace.config;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.SchedulerBuilder;
import dev.millrace.config.internal.SettingsApplier;
import dev.millrace.settings.SettingsException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;

/**
 * Keeps pools in step with a YAML or properties file.
 *
 * <pre>{@code
 * // pools.properties: millrace.pools.orders.max-threads=32
 * try (SettingsFile settings = SettingsFile.follow(Path.of("pools.properties"));
 *     MillraceExecutor orders = settings.executor("orders").build()) {
 *   System.out.println(orders.getMaximumPoolSize()); // 32, until the file is edited
 * }
 * }</pre>
 *
 * <p>{@link dev.millrace.settings.SettingsDocument} has the format, and {@link
 * dev.millrace.settings.Setting} the keys. A pool from {@link #executor} sizes itself by default,
 * unless the file gives it {@code threads}, or both {@code core-threads} and {@code max-threads}.
 *
 * <p>The file's settings go to every pool that it names, whether that was built here or elsewhere,
 * earlier or later. A change is applied, whole or not at all, once the file has stayed the same for
 * a second, or for five if it has lost lines. A file that is bad, empty or missing changes nothing
 * and is logged once.
 *
 * <p>This class owns no pool: whoever calls {@code build()} shuts the pool down. It is thread-safe.
 */
public final class SettingsFile implements AutoCloseable {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

  private final Path file;
  private final SettingsApplier applier;
  private final FilePoller poller;
  private final Thread thread;
  private final CountDownLatch closed = new CountDownLatch(1);

  private SettingsFile(Path file, Duration pollInterval) {
    this.file = file;
    applier = new SettingsApplier(file.toString(), any -> true);
    try {
      poller = new FilePoller(file, applier);
    } catch (RuntimeException e) {
      applier.tuner().close();
      throw e;
    }
    String name = "millrace-settings-" + file.getFileName();
    thread = new Thread(null, () -> pollEvery(pollInterval), name, 0, false);
    thread.setDaemon(true);
  }

  /**
   * Applies a file now, and follows it on a daemon thread until {@link #close}.
   *
   * @param file at most 1 MB. A name that ends in {@code .properties} is read as properties, and
   *     any other as YAML.
   * @return the follower, which the caller must close
   * @throws SettingsException if the file is missing, empty or bad, or a pool refuses it. Nothing
   *     has changed then.
   */
  public static SettingsFile follow(Path file) {
    return follow(file, POLL_INTERVAL);
  }

  static SettingsFile follow(Path file, Duration pollInterval) {
    SettingsFile settings = new SettingsFile(file, pollInterval);
    settings.thread.start();
    return settings;
  }

  /**
   * Starts to build a pool that gets the file's settings, also those that cannot change later. What
   * is set on the builder applies where the file is silent.
   *
   * @param name the pool's name in the file, which need not have it yet
   * @return a builder whose {@code build()} throws a {@link SettingsException} if the two do not
   *     fit together
   * @throws IllegalArgumentException if the name is blank or is not one short line
   */
  public ExecutorBuilder executor(String name) {
    return applier.tuner().executor(name);
  }

  /**
   * As {@link #executor}, for a scheduler.
   *
   * @param name the scheduler's name in the file, which need not have it yet
   * @return a builder whose {@code build()} throws a {@link SettingsException} if the settings do
   *     not fit
   * @throws IllegalArgumentException if the name is blank or is not one short line
   */
  public SchedulerBuilder scheduler(String name) {
    return applier.tuner().scheduler(name);
  }

  /** {@return the names that have settings in force but no live pool} */
  public Set<String> missingPools() {
    return applier.tuner().missingPools();
  }

  /**
   * {@return why the file's latest content was refused, or why a pool that was built since then has
   * not taken it, or nothing if it is in force}
   */
  public Optional<String> error() {
    return poller.error();
  }

  /** Stops following the file. The pools go on running, and keep their settings. */
  @Override
  public void close() {
    closed.countDown();
    applier.closeAfter(thread);
  }

  private void pollEvery(Duration interval) {
    while (closed.getCount() > 0) {
      try {
        if (!closed.await(interval.toNanos(), NANOSECONDS)) {
          poller.poll();
        }
      } catch (InterruptedException e) {
        // Only close() stops the polling. Otherwise later edits would be ignored in silence.
      } catch (RuntimeException | Error e) {
        System.getLogger("dev.millrace").log(Level.ERROR, file + " could not be applied.", e);
      }
    }
  }
}
