package dev.millrace.zookeeper;

import java.util.Arrays;
import java.util.UUID;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.utils.PathUtils;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;

/** The ephemeral node in which one instance publishes its status. */
final class StatusNode {
  private static final Id ANYONE = new Id("world", "anyone");
  private static final Id CREATOR = new Id("auth", "");

  private final CuratorFramework client;
  private final String path;
  private final Watcher onDeleted;

  StatusNode(CuratorFramework client, String settingsPath, String instance, Watcher onDeleted) {
    if (instance.isBlank() || instance.contains("/")) {
      throw new IllegalArgumentException(
          "instance must be a name without a slash, but was \"" + instance + "\"");
    }
    // The suffix tells apart instances of the same name, such as one that has just restarted.
    String name = instance + "-" + UUID.randomUUID().toString().substring(0, 8);
    this.client = client;
    this.path = PathUtils.validatePath(ZKPaths.makePath(folderOf(settingsPath), name));
    this.onDeleted = onDeleted;
  }

  /** Beside the settings node and not under it, so that an operator can create and delete that. */
  static String folderOf(String settingsPath) {
    return settingsPath + "-status";
  }

  void publish(InstanceStatus status) throws Exception {
    byte[] json = status.toJson();
    if (!overwrite(json)) {
      create(json);
    }
    // An ephemeral node has no children, so this fires when it is deleted and not when we write.
    // That includes the server ending an earlier session of ours, which may still own the node.
    client.getChildren().usingWatcher(onDeleted).forPath(path);
  }

  /** Returns at once. If ZooKeeper is unreachable, Curator deletes the node when it is back. */
  void remove() throws Exception {
    client.delete().quietly().guaranteed().inBackground().forPath(path);
  }

  private void create(byte[] json) throws Exception {
    try {
      client.create().withMode(CreateMode.EPHEMERAL).forPath(path, json);
    } catch (KeeperException.NoNodeException noFolder) {
      createFolder();
      client.create().withMode(CreateMode.EPHEMERAL).forPath(path, json);
    }
  }

  /**
   * The client's own ACL could lock out instances with other identities, and no ACL says "whoever
   * may read the settings". The folder's parents do get the client's ACL, since whoever can create
   * a node in them could create the settings.
   */
  private void createFolder() throws Exception {
    ACL instances = new ACL(Perms.CREATE | Perms.DELETE | Perms.READ, ANYONE);
    try {
      createFolder(new ACL(Perms.ALL, CREATOR), instances);
    } catch (KeeperException.InvalidACLException clientHasNoIdentity) {
      createFolder(new ACL(Perms.ALL, ANYONE));
    }
  }

  private void createFolder(ACL... acl) throws Exception {
    try {
      client
          .create()
          .creatingParentsIfNeeded()
          .withACL(Arrays.asList(acl))
          .forPath(ZKPaths.getPathAndNode(path).getPath(), new byte[0]);
    } catch (KeeperException.NodeExistsException e) {
      // Another instance was quicker.
    }
  }

  private boolean overwrite(byte[] json) throws Exception {
    try {
      client.setData().forPath(path, json);
      return true;
    } catch (KeeperException.NoNodeException e) {
      return false;
    }
  }
}
