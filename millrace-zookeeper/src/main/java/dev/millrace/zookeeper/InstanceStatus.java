package dev.millrace.zookeeper;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.KeeperException;
import org.jspecify.annotations.Nullable;

/**
 * What one instance says about the settings node. It publishes this as JSON. A change has taken
 * effect when {@code appliedVersion} is the node's {@code dataVersion} and there is no error.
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

  /** Copies the list. */
  public InstanceStatus {
    missingPools = List.copyOf(missingPools);
  }

  /**
   * Returns the status of each connected instance that follows a settings node, by name.
   *
   * @throws Exception as Curator does, if ZooKeeper cannot be read
   */
  public static List<InstanceStatus> readAll(CuratorFramework client, String path)
      throws Exception {
    String folder = StatusNode.folderOf(path);
    List<InstanceStatus> all = new ArrayList<>();
    if (client.checkExists().forPath(folder) != null) {
      for (String child : client.getChildren().forPath(folder)) {
        try {
          byte[] json = client.getData().forPath(ZKPaths.makePath(folder, child));
          all.add(JSON.readValue(json, InstanceStatus.class));
        } catch (KeeperException.NoNodeException e) {
          // The instance has left since the listing.
        }
      }
    }
    all.sort(Comparator.comparing(InstanceStatus::instance));
    return all;
  }

  byte[] toJson() throws IOException {
    return JSON.writeValueAsBytes(this);
  }
}
