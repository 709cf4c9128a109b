package dev.millrace.zookeeper;

import dev.millrace.ExecutorBuilder;
import dev.millrace.RegisteredPool;
import dev.millrace.SchedulerBuilder;
import dev.millrace.settings.SettingsException;
import java.time.Duration;
import java.util.function.Predicate;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.curator.utils.PathUtils;

/**
 * Keeps this JVM's pools in step with a document in a ZooKeeper node, and publishes the outcome as
 * an {@link InstanceStatus} in an ephemeral node under {@code PATH-status}.
 *
 * <p>The document is that of a settings file, and is applied whole or not at all. While ZooKeeper
 * is out of reach, or the node is bad or missing, pools keep their last good settings. They catch
 * up afterwards.
 *
 * <p>This class owns neither the client nor any pool. It is thread-safe.
 *
 * <pre>{@code
 * void run(CuratorFramework client, String host) throws InterruptedException {
 *   try (ZooKeeperSettings settings = ZooKeeperSettings.follow(client, "/shop/pools.yaml", host)) {
 *     settings.awaitSettings(Duration.ofSeconds(5));
 *     try (MillraceExecutor orders = settings.executor("orders").build()) {
 *       System.out.println(orders.settings());
 *     }
 *   }
 * }
 * }</pre>
 */
public final class ZooKeeperSettings implements AutoCloseable {
  static final Duration TICK = Duration.ofSeconds(1);

  private final NodeFollower follower;
  private final Thread thread;

  private ZooKeeperSettings(
      CuratorFramework client,
      String path,
      String instance,
      Predicate<RegisteredPool> scope,
      Duration tick) {
    if (PathUtils.validatePath(path).equals("/")) {
      throw new IllegalArgumentException("path must name a node, but was \"/\"");
    }
    if (client.getState() != CuratorFrameworkState.STARTED) {
      throw new IllegalStateException(
          "The client must be started, but is "
              + client.getState()
              + ". It need not be connected.");
    }
    follower = new NodeFollower(client, path, instance, scope, tick);
    thread = new Thread(null, follower, "millrace-zookeeper-" + instance, 0, false);
    thread.setDaemon(true);
  }

  /**
   * Starts to follow a node on a daemon thread, and returns without waiting for ZooKeeper.
   *
   * @param client a started client, which need not be connected
   * @param path the node. One whose name ends in {@code .properties} is read as properties, and any
   *     other as YAML.
   * @param instance what an operator knows this JVM by, such as its host or pod name
   * @return the follower, which the caller must close
   * @throws IllegalArgumentException if the path is not valid or is the root, or {@code instance}
   *     is blank, has a slash or cannot be a node's name
   * @throws IllegalStateException if the client is not started
   */
  public static ZooKeeperSettings follow(CuratorFramework client, String path, String instance) {
    return follow(client, path, instance, any -> true, TICK);
  }

  static ZooKeeperSettings follow(
      CuratorFramework client,
      String path,
      String instance,
      Predicate<RegisteredPool> scope,
      Duration tick) {
    ZooKeeperSettings settings = new ZooKeeperSettings(client, path, instance, scope, tick);
    settings.thread.start();
    return settings;
  }

  /**
   * Waits for the first read of the node, so that pools can be built with its settings.
   *
   * @param timeout the longest wait; with zero or less, it does not wait
   * @return whether a document is in force: false if the time ran out, or the node is missing or
   *     bad. Following goes on either way.
   * @throws InterruptedException if the caller is interrupted
   */
  public boolean awaitSettings(Duration timeout) throws InterruptedException {
    follower.awaitFirstRead(timeout);
    return status().appliedVersion() != null;
  }

  /**
   * Starts to build a pool that gets the settings in force, also those that cannot change later.
   * What is set on the builder applies where the document is silent.
   *
   * @param name the pool's name in the document, which need not have it yet
   * @return a builder whose {@code build()} throws a {@link SettingsException} if the two do not
   *     fit together
   * @throws IllegalArgumentException if the name is blank or is not one short line
   */
  public ExecutorBuilder executor(String name) {
    return follower.applier().tuner().executor(name);
  }

  /**
   * As {@link #executor}, for a scheduler.
   *
   * @param name the scheduler's name in the document, which need not have it yet
   * @return a builder whose {@code build()} throws a {@link SettingsException} if the settings do
   *     not fit
   * @throws IllegalArgumentException if the name is blank or is not one short line
   */
  public SchedulerBuilder scheduler(String name) {
    return follower.applier().tuner().scheduler(name);
  }

  /** {@return this instance's status, whether or not it could be published} */
  public InstanceStatus status() {
    return follower.status();
  }

  /**
   * Stops following and deletes the status node, without waiting for ZooKeeper. The client and the
   * pools go on running, and the pools keep their settings.
   */
  @Override
  public void close() {
    follower.stop();
    if (!thread.equals(Thread.currentThread())) {
      thread.interrupt();
    }
    follower.applier().closeAfter(thread);
  }
}
