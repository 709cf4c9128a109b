package dev.millrace.config;

import dev.millrace.Tuner;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides, look by look, when a file's content is applied. One thread at a time polls.
 *
 * <p>A file that is being written can be valid and yet lack keys, or digits of its last value. So
 * content is acted on only when several looks in a row have found it unchanged, and more of them if
 * it has fewer lines than the content in force. It is then applied, or refused and logged, once.
 */
final class Follower {
  static final int LOOKS_TO_SETTLE = 2;
  static final int LOOKS_TO_SETTLE_IF_SHORTER = 10;

  private static final System.Logger LOG = System.getLogger("dev.millrace");

  private final Path file;
  private final Tuner tuner;

  private Snapshot seen;
  private long unchangedLooks;
  private Snapshot actedOn;
  private SettingsDocument inForce;
  private int linesInForce;
  private boolean inForceIsLatest = true;
  private boolean missingPoolsReported;

  /** Written by the polling thread, and read by any. */
  private volatile @Nullable String error;

  /** Applies the file as it is now, or throws a {@link SettingsException} that names it. */
  Follower(Path file, Tuner tuner) {
    this.file = file;
    this.tuner = tuner;
    seen = Snapshot.of(file);
    actedOn = seen;
    try {
      inForce = seen.parse();
      tuner.apply(inForce);
    } catch (SettingsException e) {
      throw new SettingsException(withName(e));
    }
    linesInForce = seen.lines();
  }

  void poll() {
    if (inForceIsLatest) {
      checkLaterPools();
    }
    Snapshot now = Snapshot.of(file);
    unchangedLooks = now.equals(seen) ? unchangedLooks + 1 : 0;
    seen = now;
    if (unchangedLooks < LOOKS_TO_SETTLE) {
      return;
    }
    if (!now.equals(actedOn)
        && (now.lines() >= linesInForce || unchangedLooks >= LOOKS_TO_SETTLE_IF_SHORTER)) {
      actOn(now);
    }
    // Not at the start, since the application builds its pools only after that.
    if (!missingPoolsReported) {
      missingPoolsReported = true;
      reportMissingPools();
    }
  }

  Optional<String> error() {
    return Optional.ofNullable(error);
  }

  private void actOn(Snapshot snapshot) {
    actedOn = snapshot;
    inForceIsLatest = false;
    try {
      SettingsDocument document = snapshot.parse();
      int changes = tuner.apply(document).size();
      inForce = document;
      inForceIsLatest = true;
      linesInForce = snapshot.lines();
      missingPoolsReported = false;
      error = null;
      LOG.log(Level.INFO, file + " was applied. Settings changed: " + changes + ".");
    } catch (SettingsException e) {
      error = withName(e);
      LOG.log(Level.WARNING, file + " was refused, and nothing changed. " + e.getMessage());
    }
  }

  /**
   * A pool that is built elsewhere and refuses its settings only logs that. Applying the document
   * again finds such a pool, and leaves all others alone.
   */
  private void checkLaterPools() {
    try {
      tuner.apply(inForce);
      error = null;
    } catch (SettingsException e) {
      error = withName(e);
    }
  }

  private String withName(SettingsException refusal) {
    return file + ": " + refusal.getMessage();
  }

  private void reportMissingPools() {
    if (inForce.poolNames().isEmpty() && !inForce.defaults().asMap().isEmpty()) {
      LOG.log(Level.WARNING, file + " names no pool, so its defaults set nothing.");
    }
    Set<String> missing = tuner.missingPools();
    if (!missing.isEmpty()) {
      LOG.log(
          Level.WARNING,
          file
              + " has settings for pools that do not exist: "
              + missing.stream().limit(20).toList()
              + ". A pool that is built later under such a name gets them.");
    }
  }
}
