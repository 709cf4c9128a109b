package dev.millrace.zookeeper;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.Tuner;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.WatcherRemoveCuratorFramework;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.curator.framework.state.ConnectionStateListener;
import org.apache.zookeeper.Watcher;
import org.jspecify.annotations.Nullable;

/**
 * The loop that keeps one instance and ZooKeeper in agreement.
 *
 * <p>An event only says "look again". Each round reads the settings node, sets the watches and
 * publishes the status from scratch, so a change, a reconnection and a new session are all one
 * case, and no order of events can leave the instance behind. Between events, a tick retries what
 * failed and notices pools that came or went; it sends nothing if there is neither.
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
  private final SettingsNode settingsNode;
  private final StatusNode statusNode;
  private final Semaphore events = new Semaphore(1);
  private final CountDownLatch firstRead = new CountDownLatch(1);

  private volatile boolean stopped;

  /** Written by the loop, and read by any thread. */
  private volatile InstanceStatus status;

  private @Nullable InstanceStatus published;
  private boolean inAgreement;
  private int ticksBetweenRetries = 1;
  private int ticksUntilRetry;
  private @Nullable String loggedTrouble;
  private List<String> loggedMissingPools = List.of();

  NodeFollower(CuratorFramework client, String path, String instance, Tuner tuner, Duration tick) {
    this.client = client.newWatcherRemoveCuratorFramework();
    this.source = SettingsNode.source(path);
    this.instance = instance;
    this.tick = tick;
    Watcher watcher = event -> events.release();
    settingsNode = new SettingsNode(this.client, path, tuner, watcher);
    statusNode = new StatusNode(this.client, path, instance, watcher);
    status = new InstanceStatus(instance, null, null, "It has not been read yet.", List.of());
  }

  InstanceStatus status() {
    return status;
  }

  void awaitFirstRead(Duration timeout) throws InterruptedException {
    boolean unused = firstRead.await(NANOSECONDS.convert(timeout), NANOSECONDS);
  }

  /** Has the loop end. The caller then interrupts it, since Curator may be waiting to connect. */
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
        // Curator sets the flag again, which would turn every later wait into a spin.
        Thread.interrupted();
        if (isRunning()) {
          retryLater();
          logTrouble("could not be read, or the status could not be published: " + e);
        }
      }
    }
    client.getConnectionStateListenable().removeListener(listener);
    firstRead.countDown();
    leave();
  }

  private boolean isRunning() {
    return !stopped && client.getState() != CuratorFrameworkState.STOPPED;
  }

  private void step(boolean woken) throws Exception {
    if (!client.getZookeeperClient().isConnected()) {
      inAgreement = false;
      if (!woken) {
        logTrouble("cannot be followed, since ZooKeeper is out of reach.");
      }
      return;
    }
    if (woken || (!inAgreement && --ticksUntilRetry <= 0)) {
      round();
    }
    // Not in a round, since the application builds its pools only after the first.
    if (!woken && firstRead.getCount() == 0) {
      status = settingsNode.status(instance);
      logMissingPools();
      if (inAgreement && !status.equals(published)) {
        publish();
      }
    }
  }

  private void round() throws Exception {
    boolean watching = settingsNode.refresh();
    status = settingsNode.status(instance);
    firstRead.countDown();
    publish();
    if (loggedTrouble != null) {
      loggedTrouble = null;
      LOG.log(Level.INFO, source + " is followed again.");
    }
    if (watching) {
      inAgreement = true;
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
    inAgreement = false;
    ticksUntilRetry = ticksBetweenRetries;
    ticksBetweenRetries = Math.min(2 * ticksBetweenRetries, MAX_TICKS_BETWEEN_RETRIES);
  }

  private void logTrouble(String trouble) {
    if (!trouble.equals(loggedTrouble)) {
      loggedTrouble = trouble;
      LOG.log(Level.WARNING, source + " " + trouble + " Pools keep their settings meanwhile.");
    }
  }

  private void logMissingPools() {
    List<String> missing = status.missingPools();
    if (!loggedMissingPools.containsAll(missing)) {
      loggedMissingPools = missing;
      LOG.log(Level.WARNING, source + " has settings for pools that do not exist: " + missing);
    }
  }

  private void leave() {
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
