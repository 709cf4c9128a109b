package dev.millrace.zookeeper;

import java.util.Objects;
import org.apache.curator.RetryLoop;
import org.apache.curator.connection.ThreadLocalRetryLoop;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ZKConfig;
import org.apache.zookeeper.data.Stat;

/**
 * Reads nodes without endangering the application's connection. A ZooKeeper client drops its
 * connection when a reply exceeds {@code jute.maxbuffer}, and a reply is longer than the request
 * that wrote the node. So a caller first compares a node's size with {@link #maxBytes}.
 */
final class NodeReader {
  /** A reply's header, the length of the data, and the node's {@link Stat}. */
  private static final int REPLY_OVERHEAD = 16 + 4 + 68;

  private NodeReader() {}

  /** Returns the size of the largest node that this client can read. */
  static int maxBytes(CuratorFramework client) throws Exception {
    ZKClientConfig config = client.getZookeeperClient().getZooKeeper().getClientConfig();
    return config.getInt(ZKConfig.JUTE_MAXBUFFER, ZKClientConfig.CLIENT_MAX_PACKET_LENGTH_DEFAULT)
        - REPLY_OVERHEAD;
  }

  /**
   * Reads a node, whatever the client's retry policy, in one attempt. The node may have grown since
   * its size was checked, and each further attempt would then drop the connection again.
   */
  static byte[] readOnce(CuratorFramework client, String path, Stat stat) throws Exception {
    // Curator's operations use the loop that their thread already has.
    ThreadLocalRetryLoop loops = new ThreadLocalRetryLoop();
    loops.getRetryLoop(OneAttempt::new);
    try {
      return Objects.requireNonNullElse(
          client.getData().storingStatIn(stat).forPath(path), new byte[0]);
    } finally {
      loops.release();
    }
  }

  private static final class OneAttempt extends RetryLoop {
    private boolean complete;

    @Override
    public boolean shouldContinue() {
      return !complete;
    }

    @Override
    public void markComplete() {
      complete = true;
    }

    @Override
    public void takeException(Exception failure) throws Exception {
      throw failure;
    }
  }
}
