package dev.millrace.engine.tuning;

import dev.millrace.engine.watch.Resizer;
import dev.millrace.engine.watch.Sizes;
import dev.millrace.engine.watch.TimedCalls;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.SettingsChange;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One change of a watched pool's settings. One thread takes it through these steps:
 *
 * <ol>
 *   <li>{@link #plan} takes the pool's turn, reads its sizes, and validates the new ones.
 *   <li>{@link #write} calls the setters.
 *   <li>{@link #commit} records the change, and cannot fail. Only it holds {@link Tuning#LOCK}.
 *   <li>{@link #end} undoes a write that was not committed, and gives up the turn.
 *   <li>{@link #reportNoticed} follows in any case, and {@link #report} after a commit.
 * </ol>
 *
 * <p>The pool's code runs during the turn. It cannot deadlock on it, since a wait for the turn ends
 * in a refusal after {@link Resizer#LIMIT}.
 */
final class WatchedChange {
  /** A resize that the pool's setters refused, and why. */
  record Refused(PoolSettings before, PoolSettings wanted, String why) {}

  private final WatchedTuning tuning;
  private final String source;
  private final PoolSettings given;
  private final UnaryOperator<Layers> edit;

  private boolean hasTurn;
  private List<SettingsChange> byCode = List.of();
  private List<SettingsChange> changes = List.of();

  /** Null unless sizes are to change. */
  private @Nullable ThreadPoolExecutor target;

  // The sizes. The last is empty until the setters have been called.
  private PoolSettings before = PoolSettings.empty();
  private PoolSettings wanted = PoolSettings.empty();
  private PoolSettings after = PoolSettings.empty();

  private boolean committed;

  WatchedChange(
      WatchedTuning tuning, String source, PoolSettings given, UnaryOperator<Layers> edit) {
    this.tuning = tuning;
    this.source = source;
    this.given = given;
    this.edit = edit;
  }

  /** Returns false if the pool has ended, and throws if it refuses the change. */
  boolean plan() {
    ExecutorService pool = tuning.pool.get();
    if (pool == null || tuning.pool.hasEnded()) {
      return false;
    }
    tuning.rules.checkKeys(given);
    hasTurn = TimedCalls.acquire(tuning.turn, Resizer.LIMIT);
    if (!hasTurn) {
      throw refusal("another change of its settings is still under way");
    }
    String unreadable = null;
    try {
      before = tuning.pool.sizesToChange(pool);
    } catch (TimedCalls.Failure e) {
      unreadable = e.getMessage();
    }
    Layers now;
    synchronized (Tuning.LOCK) {
      byCode = tuning.see(before);
      now = tuning.currentLayers();
    }
    Layers next = edit.apply(now);
    if (!next.given().only(Sizes.KEYS).equals(now.given().only(Sizes.KEYS))) {
      if (unreadable != null) {
        throw refusal(unreadable);
      }
      wanted = next.code().with(next.given()).only(Sizes.KEYS);
      tuning.rules.checkSizes(wanted);
      target = wanted.equals(before) ? null : (ThreadPoolExecutor) pool;
    }
    return true;
  }

  /**
   * Calls the setters, unless it has done so. If this throws, they have been undone.
   *
   * @param retry whether to try sizes that the setters refused last time
   */
  void write(boolean retry) {
    if (target == null || !after.keys().isEmpty()) {
      return;
    }
    Refused last = tuning.refused;
    if (!retry && last != null && last.before().equals(before) && last.wanted().equals(wanted)) {
      throw refusal(last.why());
    }
    Resizer.Result result;
    try {
      result = tuning.pool.resizer.resize(target, before, wanted);
    } catch (TimedCalls.Failure e) {
      throw refusal(e.getMessage());
    }
    String why = result.refusal();
    tuning.refused = why == null ? null : new Refused(before, wanted, why);
    if (why != null) {
      throw refusal(why);
    }
    after = result.after();
  }

  /** Requires the lock. The layers are edited anew, as another source may have closed meanwhile. */
  void commit() {
    if (hasTurn) {
      Layers next = edit.apply(tuning.currentLayers());
      PoolSettings alarms = next.code().with(next.given()).only(WatchedRules.ALARMS);
      changes = tuning.store(next, alarms.with(after), source);
      committed = true;
    }
  }

  void end() {
    if (!hasTurn) {
      return;
    }
    try {
      if (!committed && target != null && !after.keys().isEmpty()) {
        tuning.pool.resizer.undo(target, before, after);
      }
    } finally {
      hasTurn = false;
      tuning.endTurn();
    }
  }

  /** Tells the observers of the application's own changes that planning came across. */
  void reportNoticed() {
    tuning.tellObservers(byCode);
  }

  List<SettingsChange> report() {
    changes.forEach(change -> tuning.events.info("changed " + change + "."));
    if (!after.get(Setting.MAX_THREADS).equals(before.get(Setting.MAX_THREADS)) && target != null) {
      tuning.warnIfOutOfReach(after);
    }
    tuning.tellObservers(changes);
    return changes;
  }

  SettingsException refusal(@Nullable String why) {
    PoolSettings what = target == null ? given : wanted.only(Layers.differing(before, wanted));
    return new SettingsException(
        "%s cannot take %s, since %s.".formatted(tuning.events.traits.label(), what, why));
  }
}
