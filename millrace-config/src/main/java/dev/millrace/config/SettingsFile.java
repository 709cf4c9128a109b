package dev.millrace.config;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.SchedulerBuilder;
import dev.millrace.Tuner;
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
 * <p>The file's settings go to every pool that it names, whether that was built here or elsewhere,
 * earlier or later. A change is applied, whole or not at all, once the file has stayed the same for
 * a second, or for five if it has lost lines. A file that is bad, empty or missing changes nothing
 * and is logged once.
 *
 * <p>This class owns no pool: whoever calls {@code build()} shuts the pool down. It is thread-safe.
 */
public final class SettingsFile implements AutoCloseable {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

  /** A read from a dead network mount never returns, and must not hang a shutdown. */
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(10);

  private final Path file;
  private final Tuner tuner;
  private final Follower follower;
  private final Thread thread;
  private final CountDownLatch closed = new CountDownLatch(1);

  private SettingsFile(Path file, Duration pollInterval) {
    this.file = file;
    tuner = new Tuner(file.toString());
    try {
      follower = new Follower(file, tuner);
    } catch (RuntimeException e) {
      tuner.close();
      throw e;
    }
    String name = "millrace-settings-" + file.getFileName();
    thread = new Thread(null, () -> pollEvery(pollInterval), name, 0, false);
    thread.setDaemon(true);
  }

  /**
   * Applies a file now, and follows it on a daemon thread until {@link #close}. A name that ends in
   * {@code .properties} is read as properties, and any other as YAML.
   *
   * @throws SettingsException if the file is missing, empty or bad. Nothing has changed then.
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
   * Returns a builder whose pool gets the file's settings for this name, also those that cannot
   * change later. What is set on the builder applies where the file is silent. Its {@code build()}
   * throws a {@link SettingsException} if the two do not fit together.
   */
  public ExecutorBuilder executor(String name) {
    return tuner.executor(name);
  }

  /** The same as {@link #executor}, for a scheduler. */
  public SchedulerBuilder scheduler(String name) {
    return tuner.scheduler(name);
  }

  /** Returns the names that have settings in force but no live pool. */
  public Set<String> missingPools() {
    return tuner.missingPools();
  }

  /**
   * Returns why the file's latest content was refused, or why a pool that was built since then has
   * not taken it, or nothing if it is in force.
   */
  public Optional<String> error() {
    return follower.error();
  }

  /** Stops following the file. The pools go on running, and keep their settings. */
  @Override
  public void close() {
    closed.countDown();
    try {
      if (!thread.equals(Thread.currentThread())) {
        thread.join(CLOSE_PATIENCE.toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      tuner.close();
    }
  }

  private void pollEvery(Duration interval) {
    while (closed.getCount() > 0) {
      try {
        if (!closed.await(interval.toNanos(), NANOSECONDS)) {
          follower.poll();
        }
      } catch (InterruptedException e) {
        // Only close() ends the following: a file that is no longer followed would fail silently.
      } catch (RuntimeException | Error e) {
        System.getLogger("dev.millrace").log(Level.ERROR, file + " could not be applied.", e);
      }
    }
  }
}
