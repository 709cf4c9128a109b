package dev.millrace.zookeeper;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * What one instance says about the settings node. It publishes this as JSON. A change has taken
 * effect when {@code appliedVersion} is the node's {@code dataVersion} and there is no error.
 *
 * <pre>{@code
 * void printRollout(CuratorFramework client) throws Exception {
 *   for (InstanceStatus status : InstanceStatus.readAll(client, "/shop/pools.yaml")) {
 *     System.out.println(status.instance() + " has version " + status.appliedVersion());
 *   }
 * }
 * }</pre>
 *
 * @param instance the name that the instance was given
 * @param seenVersion the node's version at the last read; null if there was no node to read
 * @param appliedVersion the version in force; null if none has been applied
 * @param error why what was last read is not in force, or not for every pool; null if it is
 * @param missingPools the first 20 names that have settings in force but no live pool
 */
public record InstanceStatus(
    String instance,
    @Nullable Integer seenVersion,
    @Nullable Integer appliedVersion,
    @Nullable String error,
    List<String> missingPools) {

  // During a rolling upgrade, a newer instance may publish more fields.
  private static final ObjectMapper JSON =
      new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  /**
   * Creates a status, as reading its JSON does.
   *
   * @param instance the name that the instance was given
   * @param seenVersion the node's version at the last read, or null
   * @param appliedVersion the version in force, or null
   * @param error why what was last read is not in force, or null
   * @param missingPools names that have no live pool; the list is copied
   */
  public InstanceStatus {
    missingPools = List.copyOf(missingPools);
  }

  /**
   * Reads the status of each connected instance that follows a settings node. One that this client
   * cannot read has its node's name, no versions, and the reason as its error.
   *
   * @param client a started client
   * @param path the settings node, as given to {@link ZooKeeperSettings#follow}
   * @return the statuses, sorted by the instance's name
   * @throws Exception as Curator does, if ZooKeeper cannot be read
   */
  public static List<InstanceStatus> readAll(CuratorFramework client, String path)
      throws Exception {
    String folder = StatusNode.folderOf(path);
    List<InstanceStatus> all = new ArrayList<>();
    if (client.checkExists().forPath(folder) != null) {
      for (String child : client.getChildren().forPath(folder)) {
        read(client, folder, child).ifPresent(all::add);
      }
    }
    all.sort(Comparator.comparing(InstanceStatus::instance));
    return all;
  }

  /** Returns nothing if the instance has left since the listing. */
  private static Optional<InstanceStatus> read(CuratorFramework client, String folder, String child)
      throws Exception {
    String node = ZKPaths.makePath(folder, child);
    String problem = "This node does not hold a status.";
    try {
      Stat stat = client.checkExists().forPath(node);
      if (stat == null) {
        return Optional.empty();
      }
      if (stat.getDataLength() <= NodeReader.maxBytes(client)) {
        InstanceStatus status =
            JSON.readValue(NodeReader.readOnce(client, node, stat), InstanceStatus.class);
        if (status != null && status.instance() != null) {
          return Optional.of(status);
        }
      }
    } catch (KeeperException.NoNodeException e) {
      return Optional.empty();
    } catch (KeeperException.NoAuthException e) {
      problem = "This client is not allowed to read this status.";
    } catch (JacksonException e) {
      // Reported like any other content that is not a status.
    }
    return Optional.of(new InstanceStatus(child, null, null, problem, List.of()));
  }

  byte[] toJson() throws IOException {
    return JSON.writeValueAsBytes(this);
  }
}
