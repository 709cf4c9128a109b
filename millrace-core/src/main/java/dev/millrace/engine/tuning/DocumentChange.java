package dev.millrace.engine.tuning;

import dev.millrace.settings.SettingsDocument;
import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Puts one source's document into force for Millrace's pools and watched pools, all or none.
 *
 * <p>Millrace's pools change under {@link Tuning#LOCK}, and a watched pool's setters must not run
 * there. So {@link #prepare} validates every pool and only then calls the setters, and {@link
 * #tryCommit} changes the rest. If it never does, {@link #end} undoes the setters.
 */
public final class DocumentChange {
  private final SettingsSource source;
  private final SettingsDocument document;
  private final boolean isNew;

  private final Map<WatchedTuning, WatchedChange> prepared = new LinkedHashMap<>();
  private List<Tuning.Change> committed = List.of();

  /** The pools that a document is for. */
  public record Targets(List<Tuning> own, List<WatchedTuning> watched) {}

  /**
   * Creates a change that has done nothing yet.
   *
   * @param isNew false if the source's document is already this one. That is applied again and
   *     again to find pools that came later, and must not keep calling setters that refuse it.
   */
  public DocumentChange(SettingsSource source, SettingsDocument document, boolean isNew) {
    this.source = source;
    this.document = document;
    this.isNew = isNew;
  }

  /** Resizes the watched pools that it has not yet, or throws. Call it without the lock. */
  public void prepare(Targets pools) {
    Map<WatchedTuning, WatchedChange> more;
    synchronized (Tuning.LOCK) {
      more = unprepared(pools);
      if (more.isEmpty()) {
        return;
      }
      plan(pools);
    }
    prepared.putAll(more);
    more.values().forEach(WatchedChange::plan);
    more.values().forEach(change -> change.write(isNew));
  }

  /**
   * Changes all the pools, or throws. Requires the lock.
   *
   * @return false if another thread has retuned a watched pool, which must now be prepared too
   */
  public boolean tryCommit(Targets pools) {
    if (!unprepared(pools).isEmpty()) {
      return false;
    }
    committed = plan(pools);
    committed.forEach(Tuning.Change::commit);
    prepared.values().forEach(WatchedChange::commit);
    return true;
  }

  /** Must follow {@link #prepare}, whatever happens. Call it without the lock. */
  public void end() {
    prepared.values().forEach(WatchedChange::end);
    prepared.values().forEach(WatchedChange::reportNoticed);
  }

  /** Reports and returns what was committed. Call it last. */
  public List<SettingsChange> propagate() {
    List<SettingsChange> changes = new ArrayList<>();
    committed.forEach(change -> changes.addAll(change.propagate()));
    prepared.values().forEach(change -> changes.addAll(change.report()));
    return List.copyOf(changes);
  }

  private List<Tuning.Change> plan(Targets pools) {
    return pools.own().stream()
        .map(pool -> pool.planFor(source, document))
        .filter(Objects::nonNull)
        .toList();
  }

  private Map<WatchedTuning, WatchedChange> unprepared(Targets pools) {
    Map<WatchedTuning, WatchedChange> changes = new LinkedHashMap<>();
    for (WatchedTuning pool : pools.watched()) {
      WatchedChange change = prepared.containsKey(pool) ? null : pool.changeFor(source, document);
      if (change != null) {
        changes.put(pool, change);
      }
    }
    return changes;
  }
}
