package dev.millrace.zookeeper;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.RegisteredPool;
import dev.millrace.config.internal.SettingsApplier;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.WatcherRemoveCuratorFramework;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.curator.framework.state.ConnectionStateListener;
import org.apache.zookeeper.Watcher;
import org.jspecify.annotations.Nullable;

/**
 * The loop that keeps one instance in sync with ZooKeeper.
 *
 * <p>A watch or connection event only wakes the loop. Each {@link #sync} reads the settings node,
 * sets the watches and publishes the status from scratch, so a change, a reconnection and a new
 * session are all one case, and the order of events does not matter. When no event comes for a
 * tick, the loop retries a failed sync, and publishes the status if pools have come or gone.
 * Otherwise it sends nothing.
 *
 * <p>Fields that are not final belong to the loop's thread, unless they are volatile.
 */
final class NodeFollower implements Runnable {
  private static final System.Logger LOG = System.getLogger("dev.millrace");
  private static final int MAX_TICKS_BETWEEN_RETRIES = 32;

  private final WatcherRemoveCuratorFramework client;
  private final String source;
  private final String instance;
  private final Duration tick;
  private final SettingsApplier applier;
  private final SettingsNode settingsNode;
  private final StatusNode statusNode;
  private final Semaphore events = new Semaphore(1);
  private final CountDownLatch firstRead = new CountDownLatch(1);

  private volatile boolean stopped;

  /** Written by the loop, and read by any thread. */
  private volatile InstanceStatus status;

  private @Nullable InstanceStatus published;
  private boolean inSync;
  private int ticksBetweenRetries = 1;
  private int ticksUntilRetry;
  private @Nullable String loggedProblem;

  NodeFollower(
      CuratorFramework client,
      String path,
      String instance,
      Predicate<RegisteredPool> scope,
      Duration tick) {
    this.client = client.newWatcherRemoveCuratorFramework();
    this.source = SettingsNode.source(path);
    this.instance = instance;
    this.tick = tick;
    Watcher watcher = event -> events.release();
    // This checks the instance's name, and so comes before the applier, which would need closing.
    statusNode = new StatusNode(this.client, path, instance, watcher);
    applier = new SettingsApplier(source, scope);
    settingsNode = new SettingsNode(this.client, path, applier, watcher);
    status = new InstanceStatus(instance, null, null, "It has not been read yet.", List.of());
  }

  SettingsApplier applier() {
    return applier;
  }

  InstanceStatus status() {
    return status;
  }

  void awaitFirstRead(Duration timeout) throws InterruptedException {
    boolean unused = firstRead.await(NANOSECONDS.convert(timeout), NANOSECONDS);
  }

  /**
   * Tells the loop to end. The caller then interrupts it, since Curator may be waiting to connect.
   */
  void stop() {
    stopped = true;
    events.release();
  }

  @Override
  public void run() {
    ConnectionStateListener listener = (unused, state) -> events.release();
    client.getConnectionStateListenable().addListener(listener);
    while (isRunning()) {
      try {
        boolean woken = events.tryAcquire(tick.toNanos(), NANOSECONDS);
        events.drainPermits();
        if (isRunning()) {
          step(woken);
        }
      } catch (Exception | Error e) {
        // Curator restores the interrupt flag, which would turn every later wait into a spin.
        Thread.interrupted();
        if (isRunning()) {
          retryLater();
          logProblem("could not be read, or the status could not be published: " + e);
        }
      }
    }
    client.getConnectionStateListenable().removeListener(listener);
    firstRead.countDown();
    cleanUp();
  }

  private boolean isRunning() {
    return !stopped && client.getState() != CuratorFrameworkState.STOPPED;
  }

  private void step(boolean woken) throws Exception {
    if (!client.getZookeeperClient().isConnected()) {
      inSync = false;
      if (!woken) {
        logProblem("cannot be followed, since ZooKeeper is out of reach.");
      }
      return;
    }
    if (woken || (!inSync && --ticksUntilRetry <= 0)) {
      sync();
    }
    // Only on a tick: at the first sync, the application has not built its pools yet.
    if (!woken && firstRead.getCount() == 0) {
      status = settingsNode.status(instance);
      applier.logMissingPools();
      if (inSync && !status.equals(published)) {
        publish();
      }
    }
  }

  private void sync() throws Exception {
    boolean watching = settingsNode.refresh();
    status = settingsNode.status(instance);
    firstRead.countDown();
    publish();
    if (loggedProblem != null) {
      loggedProblem = null;
      LOG.log(Level.INFO, source + " is followed again.");
    }
    if (watching) {
      inSync = true;
      ticksBetweenRetries = 1;
    } else {
      retryLater();
    }
  }

  private void publish() throws Exception {
    statusNode.publish(status);
    published = status;
  }

  private void retryLater() {
    inSync = false;
    ticksUntilRetry = ticksBetweenRetries;
    ticksBetweenRetries = Math.min(2 * ticksBetweenRetries, MAX_TICKS_BETWEEN_RETRIES);
  }

  private void logProblem(String problem) {
    if (!problem.equals(loggedProblem)) {
      loggedProblem = problem;
      LOG.log(Level.WARNING, source + " " + problem + " Pools keep their settings meanwhile.");
    }
  }

  private void cleanUp() {
    Thread.interrupted();
    try {
      if (client.getState() == CuratorFrameworkState.STARTED) {
        client.removeWatchers();
        statusNode.remove();
      }
    } catch (Exception e) {
      LOG.log(Level.DEBUG, source + ": the status node stays until the session ends.", e);
    }
  }
}
