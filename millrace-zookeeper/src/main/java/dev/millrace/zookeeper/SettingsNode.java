package dev.millrace.zookeeper;

import dev.millrace.config.SettingsParser;
import dev.millrace.config.internal.SettingsApplier;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.util.function.Supplier;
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
      Stat stat = client.checkExists().usingWatcher(onChanged).forPath(path);
      int maxBytes = NodeReader.maxBytes(client);
      if (stat == null) {
        reportUnreadable("It does not exist.");
      } else if (stat.getDataLength() > maxBytes) {
        apply(stat, refusal(tooLarge(stat.getDataLength(), maxBytes)));
      } else {
        byte[] content = NodeReader.readOnce(client, path, stat);
        apply(stat, () -> SettingsParser.parse(path, content));
      }
      return true;
    } catch (KeeperException.NoNodeException deletedMeanwhile) {
      return refresh();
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

  private void apply(Stat stat, Supplier<SettingsDocument> reader) {
    int version = stat.getVersion();
    applier.applyIfNew(
        new Revision(version, stat.getMzxid(), stat.getMtime()),
        source(path) + ", version " + version + ",",
        reader);
    seenVersion = version;
  }

  /** The reason serves as the revision, so that it is logged once. */
  private void reportUnreadable(String reason) {
    seenVersion = null;
    applier.applyIfNew(reason, source(path), refusal(reason));
  }

  private static String tooLarge(int bytes, int maxBytes) {
    return "It has "
        + bytes
        + " bytes, and this client can read at most "
        + maxBytes
        + ". Make it shorter, or raise the client's jute.maxbuffer.";
  }

  private static Supplier<SettingsDocument> refusal(String reason) {
    return () -> {
      throw new SettingsException(reason);
    };
  }
}
