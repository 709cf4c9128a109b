package dev.millrace.config.internal;

import dev.millrace.PoolRegistry;
import dev.millrace.RegisteredPool;
import dev.millrace.Tuner;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.SourceStatus;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Applies the revisions of one source of settings to its pools, and reports the outcome.
 *
 * <p>Each revision is applied or refused once, and logged once. After a refusal the pools keep the
 * last document that was applied.
 *
 * <p>Only the thread that follows the source may apply revisions or check pools.
 */
public final class SettingsApplier {
  private static final int MAX_MISSING_POOLS = 20;
  private static final int POLLS_TO_START = 30;

  /** A read from a dead network mount never returns, and must not hang a shutdown. */
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

  private final String source;
  private final Tuner tuner;

  private @Nullable Object lastRevision;
  private boolean lastRevisionRefused;
  private @Nullable Object appliedRevision;
  private SettingsDocument applied = SettingsDocument.of(Map.of());
  private boolean missingPoolsLogged;
  private long pollsWithoutPools;

  /** Creates an applier with an empty document. The parameters are those of a {@link Tuner}. */
  public SettingsApplier(String source, Predicate<? super RegisteredPool> scope) {
    this.source = source;
    this.tuner = new Tuner(source, scope);
  }

  /** Returns the tuner, for its builders. */
  public Tuner tuner() {
    return tuner;
  }

  /**
   * Applies a revision, and returns how many settings changed.
   *
   * @param revision identifies the content, through {@code equals}
   * @throws SettingsException if a pool refuses its settings
   */
  public int apply(Object revision, SettingsDocument document) {
    int changes = tuner.apply(document).size();
    lastRevision = revision;
    lastRevisionRefused = false;
    appliedRevision = revision;
    applied = document;
    missingPoolsLogged = false;
    if (document.poolNames().stream().noneMatch(document::declares)
        && !document.defaults().keys().isEmpty()) {
      logger()
          .log(
              Level.WARNING,
              source + " names no pool under millrace.pools, so its defaults set nothing.");
    }
    return changes;
  }

  /**
   * Applies a revision unless it is the same as the last, and logs the outcome instead of throwing.
   * An {@link Error} does propagate, and leaves the revision to be tried again.
   *
   * @param label how the log names this revision
   * @param reader returns its document, or throws a {@link SettingsException}
   */
  public void applyIfNew(Object revision, String label, Supplier<SettingsDocument> reader) {
    if (revision.equals(lastRevision)) {
      return;
    }
    try {
      int changes = apply(revision, reader.get());
      logger().log(Level.INFO, label + " was applied. Settings changed: " + changes + ".");
    } catch (SettingsException e) {
      refuse(revision, String.valueOf(e.getMessage()));
      logger().log(Level.WARNING, label + " was refused, and nothing changed. " + e.getMessage());
    } catch (RuntimeException e) {
      refuse(revision, e.toString());
      logger().log(Level.ERROR, label + " could not be applied.", e);
    }
  }

  /** Not a constant: the agent reads a file before the application has configured its logging. */
  private static System.Logger logger() {
    return System.getLogger("dev.millrace");
  }

  private void refuse(Object revision, String reason) {
    lastRevision = revision;
    lastRevisionRefused = true;
    tuner.refuse(reason);
  }

  /**
   * Updates {@link #error} for pools that were built after the document was applied.
   *
   * <p>A pool from another builder that refuses its settings only logs that. Applying the same
   * document again throws for such a pool, and changes no other.
   */
  public void checkNewPools() {
    if (lastRevisionRefused) {
      return;
    }
    try {
      tuner.apply(applied);
    } catch (SettingsException e) {
      // The tuner has recorded it, and the pool has logged it.
    }
  }

  /** Returns the revision that was applied last, or null if none has been. */
  public @Nullable Object appliedRevision() {
    return appliedRevision;
  }

  /** Returns why the last revision is not in force for every pool, or null if it is. */
  public @Nullable String error() {
    return tuner.status().refusal().map(SourceStatus.Refusal::reason).orElse(null);
  }

  /** Returns, in alphabetical order, the first 20 names that have settings but no live pool. */
  public List<String> missingPools() {
    return tuner.missingPools().stream().sorted().limit(MAX_MISSING_POOLS).toList();
  }

  /**
   * Logs the {@link #missingPools}, once for each applied revision. Call it at each poll after the
   * first revision, because an application builds its pools only once that has been applied.
   */
  public void logMissingPools() {
    if (missingPoolsLogged || isStarting()) {
      return;
    }
    List<String> missing = missingPools();
    missingPoolsLogged = true;
    if (!missing.isEmpty()) {
      logger()
          .log(
              Level.WARNING,
              source
                  + " has settings for pools that do not exist: "
                  + missing
                  + ". A pool that is built later under such a name gets them."
                  + (missing.stream().anyMatch(name -> name.contains(".lanes."))
                      ? " The keys of a lane go under millrace.lanes.POOL.LANE."
                      : ""));
    }
  }

  /** An application with no pool yet may not have configured its logging either. */
  private boolean isStarting() {
    return PoolRegistry.pools().isEmpty()
        && PoolRegistry.watched().isEmpty()
        && pollsWithoutPools++ < POLLS_TO_START;
  }

  /** Waits for the following thread, which has been told to stop, and then closes the tuner. */
  public void closeAfter(Thread follower) {
    try {
      if (!follower.equals(Thread.currentThread())) {
        follower.join(CLOSE_TIMEOUT.toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      tuner.close();
    }
  }
}
