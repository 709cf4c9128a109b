package dev.millrace.zookeeper;

import dev.millrace.config.SettingsParser;
import dev.millrace.config.internal.SettingsApplier;
import dev.millrace.settings.SettingsException;
import java.util.Objects;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/** Reads the node that holds the document, and hands it to an applier. Used by one thread. */
final class SettingsNode {
  /** The version alone would not do: a node that is deleted and created again starts over at 0. */
  private record Revision(int version, long transaction, long time) {}

  private final CuratorFramework client;
  private final String path;
  private final SettingsApplier applier;
  private final Watcher onChanged;

  private @Nullable Integer seenVersion;

  SettingsNode(CuratorFramework client, String path, SettingsApplier applier, Watcher onChanged) {
    this.client = client;
    this.path = path;
    this.applier = applier;
    this.onChanged = onChanged;
  }

  static String source(String path) {
    return "ZooKeeper node " + path;
  }

  /** Brings the pools up to date, and returns whether a watch is set for the next change. */
  boolean refresh() throws Exception {
    try {
      Stat stat = new Stat();
      byte[] content = client.getData().storingStatIn(stat).usingWatcher(onChanged).forPath(path);
      apply(stat, Objects.requireNonNullElse(content, new byte[0]));
      return true;
    } catch (KeeperException.NoNodeException e) {
      if (client.checkExists().usingWatcher(onChanged).forPath(path) != null) {
        return refresh();
      }
      reportUnreadable("It does not exist.");
      return true;
    } catch (KeeperException.NoAuthException e) {
      reportUnreadable("This client is not allowed to read it.");
      return false;
    }
  }

  InstanceStatus status(String instance) {
    applier.checkNewPools();
    Integer appliedVersion =
        applier.appliedRevision() instanceof Revision applied ? applied.version() : null;
    return new InstanceStatus(
        instance, seenVersion, appliedVersion, applier.error(), applier.missingPools());
  }

  private void apply(Stat stat, byte[] content) {
    int version = stat.getVersion();
    applier.applyIfNew(
        new Revision(version, stat.getMzxid(), stat.getMtime()),
        source(path) + ", version " + version + ",",
        () -> SettingsParser.parse(path, content));
    seenVersion = version;
  }

  /** The reason serves as the revision, so that it is logged once. */
  private void reportUnreadable(String reason) {
    seenVersion = null;
    applier.applyIfNew(
        reason,
        source(path),
        () -> {
          throw new SettingsException(reason);
        });
  }
}
