package dev.millrace.engine.tuning;

import static dev.millrace.settings.Setting.AUTO_SIZE;
import static dev.millrace.settings.Setting.CORE_THREADS;
import static dev.millrace.settings.Setting.MAX_THREADS;
import static dev.millrace.settings.Setting.VIRTUAL_THREADS;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Works out where each of a pool's values in force came from. */
final class Origins {
  private final String pool;
  private final Layers layers;
  private final Map<Setting<?>, SettingOrigin> origins = new LinkedHashMap<>();

  /**
   * Finds the origin of each key that is in force, and of each that lifts a lane's last limit.
   *
   * @param layers reconciled with the settings in force
   * @param setByCode the keys for which the code has given a value
   */
  Origins(String pool, PoolSettings inForce, Layers layers, Set<String> setByCode) {
    this.pool = pool;
    this.layers = layers;
    for (Setting<?> key : Layers.differing(PoolSettings.empty(), inForce.with(layers.given()))) {
      origins.put(key, setByCode.contains(key.key()) ? SettingOrigin.CODE : SettingOrigin.DEFAULT);
    }
    for (Layers.Value value : layers.givenByOthers()) {
      origins.replace(value.key(), originOf(value));
    }
  }

  private SettingOrigin originOf(Layers.Value value) {
    return value.giver().originOf(pool, value.key());
  }

  /** If other keys have turned the default of self-sizing off, gives it their origin. */
  Origins withImpliedAutoSize(PoolConfig config) {
    if (config.sizesByDefault && !config.autoSize) {
      SettingOrigin cause = config.virtualThreads ? origins.get(VIRTUAL_THREADS) : originOfSizes();
      origins.replace(AUTO_SIZE, SettingOrigin.DEFAULT, cause);
    }
    return this;
  }

  /**
   * Returns who completed the pair. Once that is broken up, self-sizing stays off as the code's.
   */
  private SettingOrigin originOfSizes() {
    boolean byOverrides = layers.code().get(AUTO_SIZE).orElse(false);
    List<Layers.Value> values =
        byOverrides && ConfigSettings.hasBothSizes(layers.given())
            ? layers.overrides()
            : layers.inherited();
    return values.stream()
        .filter(value -> value.key().equals(CORE_THREADS) || value.key().equals(MAX_THREADS))
        .reduce((earlier, later) -> later)
        .map(this::originOf)
        .orElse(SettingOrigin.CODE);
  }

  Map<Setting<?>, SettingOrigin> asMap() {
    return Collections.unmodifiableMap(origins);
  }
}
