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

/**
 * A pool in the {@link PoolRegistry}: one of Millrace's own, or a JDK pool that was given to {@link
 * PoolRegistry#watch}. Its settings can be read and changed while it runs.
 *
 * <pre>{@code
 * void grow(RegisteredPool pool) {
 *   pool.retune("admin", "core-threads=8, max-threads=16").forEach(System.out::println);
 * }
 * }</pre>
 */
public sealed interface RegisteredPool permits ManagedPool, WatchedPool {
  /**
   * {@return the name that its settings, meters and messages carry} Other pools may have it too.
   */
  String name();

  /** {@return a number that no other pool has, and that is higher for a newer one} */
  long id();

  /** {@return the settings in force, without those that this pool does not have} */
  PoolSettings settings();

  /**
   * {@return where each value of {@link #settings} came from, in the keys' usual order} It also has
   * the key of a lane whose last limit an override has lifted.
   */
  Map<Setting<?>, SettingOrigin> origins();

  /**
   * Changes settings by hand, all or none, and logs each change. No task is lost.
   *
   * <p>A value stands until it is withdrawn, or until a {@link Tuner}'s source or one of the pool's
   * setters changes that same key.
   *
   * <p>Giving {@code threads} or both sizes turns {@linkplain Setting#AUTO_SIZE default
   * self-sizing} off. To move the bounds instead, add {@code auto-size=true} or call {@link
   * ManagedPool#resize}.
   *
   * @param source who makes the change, for the log
   * @param changes {@linkplain Setting keys} such as {@code max-threads}, with their values; a
   *     blank value withdraws the one that was given by hand, so that the source's or the code's
   *     counts again
   * @return the settings whose values changed
   * @throws SettingsException for an unknown key, a bad value, values that do not fit together, a
   *     setting that this pool cannot change, or a pool that has terminated
   */
  List<SettingsChange> retune(String source, Map<String, String> changes);

  /**
   * As {@link #retune(String, Map)}, from one text.
   *
   * @param source who makes the change, for the log
   * @param changes pairs between commas or line breaks, such as {@code core-threads=8,
   *     max-threads=16}
   * @return the settings whose values changed
   * @throws SettingsException if the text is malformed or repeats a key, or the settings are
   *     refused
   */
  default List<SettingsChange> retune(String source, String changes) {
    return retune(source, ChangeText.split(changes));
  }

  /**
   * Attaches an observer until the pool leaves the registry or the subscription is closed.
   *
   * @param observer called with this pool's events
   * @return the subscription, which does not keep the pool reachable
   */
  Subscription observe(PoolObserver observer);
}
