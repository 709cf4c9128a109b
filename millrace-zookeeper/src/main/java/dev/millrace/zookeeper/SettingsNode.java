package dev.millrace.zookeeper;

import dev.millrace.Tuner;
import dev.millrace.config.SettingsParser;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/** Reads the node that holds the document, and acts once on each write. Used by one thread. */
final class SettingsNode {
  private static final System.Logger LOG = System.getLogger("dev.millrace");

  /** The version alone would not do: a node that is deleted and created again starts over at 0. */
  private record Write(int version, long transaction, long time) {}

  private final CuratorFramework client;
  private final String path;
  private final Tuner tuner;
  private final Watcher onChanged;

  private @Nullable Write seen;
  private SettingsDocument inForce = SettingsDocument.of(Map.of());
  private @Nullable Integer appliedVersion;
  private @Nullable String error;

  SettingsNode(CuratorFramework client, String path, Tuner tuner, Watcher onChanged) {
    this.client = client;
    this.path = path;
    this.tuner = tuner;
    this.onChanged = onChanged;
  }

  static String source(String path) {
    return "ZooKeeper node " + path;
  }

  /** Brings the pools up to date, and returns whether ZooKeeper will tell of the next change. */
  boolean refresh() throws Exception {
    try {
      Stat stat = new Stat();
      byte[] content = client.getData().storingStatIn(stat).usingWatcher(onChanged).forPath(path);
      Write write = new Write(stat.getVersion(), stat.getMzxid(), stat.getMtime());
      if (!write.equals(seen)) {
        apply(write.version(), Objects.requireNonNullElse(content, new byte[0]));
        seen = write; // Only now, so that it is tried again after an Error.
      }
      return true;
    } catch (KeeperException.NoNodeException e) {
      if (client.checkExists().usingWatcher(onChanged).forPath(path) != null) {
        return refresh();
      }
      unreadable("It does not exist.");
      return true;
    } catch (KeeperException.NoAuthException e) {
      unreadable("This client is not allowed to read it.");
      return false;
    }
  }

  InstanceStatus status(String instance) {
    List<String> missing = tuner.missingPools().stream().sorted().limit(20).toList();
    return new InstanceStatus(
        instance,
        seen == null ? null : seen.version(),
        appliedVersion,
        error != null ? error : refusalOfLaterPool(),
        missing);
  }

  /**
   * A pool that was built after the document came, and refused it, has only logged that. The same
   * document changes no other pool, so it is simply offered again.
   */
  private @Nullable String refusalOfLaterPool() {
    try {
      tuner.apply(inForce);
      return null;
    } catch (SettingsException e) {
      return e.getMessage();
    }
  }

  private void apply(int version, byte[] content) {
    String subject = source(path) + ", version " + version + ",";
    try {
      SettingsDocument document = SettingsParser.parse(path, content);
      int changes = tuner.apply(document).size();
      inForce = document;
      appliedVersion = version;
      error = null;
      LOG.log(Level.INFO, subject + " was applied. Settings changed: " + changes + ".");
      if (document.poolNames().isEmpty() && !document.defaults().asMap().isEmpty()) {
        LOG.log(Level.WARNING, subject + " names no pool, so its defaults set nothing.");
      }
    } catch (SettingsException e) {
      error = e.getMessage();
      LOG.log(Level.WARNING, subject + " was refused, and nothing changed. " + error);
    } catch (RuntimeException e) {
      error = e.toString();
      LOG.log(Level.ERROR, subject + " could not be applied.", e);
    }
  }

  private void unreadable(String reason) {
    seen = null;
    if (!reason.equals(error)) {
      error = reason;
      LOG.log(Level.WARNING, source(path) + " cannot be read, and nothing changed. " + reason);
    }
  }
}
