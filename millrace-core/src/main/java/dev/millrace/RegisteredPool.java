package dev.millrace;

import dev.millrace.engine.tuning.ChangeText;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.Subscription;
import java.util.List;
import java.util.Map;

/** A pool in the {@link PoolRegistry}: one of Millrace's own, or a JDK pool that is watched. */
public sealed interface RegisteredPool permits ManagedPool, WatchedPool {
  /** Returns the name that its settings, meters and messages carry. Other pools may have it too. */
  String name();

  /** Returns a number that no other pool has, and that is higher for a newer one. */
  long id();

  /** Returns the settings in force, without those that this pool does not have. */
  PoolSettings settings();

  /**
   * Returns where each value of {@link #settings} came from, in the keys' usual order. It also has
   * the key of a lane whose last limit an override has lifted.
   */
  Map<Setting<?>, SettingOrigin> origins();

  /**
   * Changes settings by hand, all or none, and logs each change. No task is lost.
   *
   * <p>A value stands until it is withdrawn, or until a {@link Tuner}'s source or one of the pool's
   * setters changes that same key.
   *
   * @param source who does it, for the log
   * @param changes keys such as {@code max-threads}, with their values; a blank value withdraws the
   *     one that was given by hand, so that the source's or the code's counts again
   * @return what changed
   * @throws SettingsException if they are refused
   */
  List<SettingsChange> retune(String source, Map<String, String> changes);

  /**
   * As {@link #retune(String, Map)}, from one text such as {@code core-threads=8, max-threads=16}.
   */
  default List<SettingsChange> retune(String source, String changes) {
    return retune(source, ChangeText.split(changes));
  }

  /**
   * Attaches an observer until the pool leaves the registry or the subscription is closed. The
   * subscription does not hold the pool.
   */
  Subscription observe(PoolObserver observer);
}
