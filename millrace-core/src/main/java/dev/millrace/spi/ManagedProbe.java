package dev.millrace.spi;

import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.SettingsChange;
import java.util.List;
import java.util.Map;

/**
 * The probe of a pool that manages its own settings: one that belongs to a copy of Millrace in
 * another class loader. The watched pool takes its settings from here and passes each retune on, so
 * that both copies show the same. The probe's observer is told of changes of settings too.
 *
 * <p>Once the pool has been garbage-collected, every count is zero and every collection is empty.
 */
public interface ManagedProbe extends PoolProbe {
  /** {@return a snapshot of the threads, the queue and the count of each outcome} */
  PoolStats stats();

  /** {@return the statistics of each lane that has been used, oldest first} */
  List<LaneStats> lanes();

  /** {@return the settings in force, without those that this copy of Millrace does not know} */
  PoolSettings settings();

  /** {@return where each value came from} It is empty if the pool's version does not say. */
  Map<Setting<?>, SettingOrigin> origins();

  /**
   * Changes settings by hand, as {@link dev.millrace.RegisteredPool#retune(String, Map)} does. The
   * pool logs each change itself.
   *
   * @param source who makes the change, for the log
   * @param changes keys with their values; a blank value withdraws one that was given by hand
   * @return the settings whose values changed
   * @throws SettingsException if they are refused
   */
  List<SettingsChange> retune(String source, Map<String, String> changes);
}
