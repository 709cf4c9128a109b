package dev.millrace.engine;

import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Who has said what about a pool's settings. For each key the last word counts, and when that is
 * withdrawn, the one before it counts again. It is immutable.
 *
 * @param code what the builder and the setters gave, for every key
 * @param sources what each source gives, the one that changed last at the end
 * @param byHand what an operator gave, and no source has overruled since
 */
record Layers(PoolSettings code, Map<Object, PoolSettings> sources, PoolSettings byHand) {
  static Layers of(PoolSettings code) {
    return new Layers(code, Map.of(), PoolSettings.empty());
  }

  /** Returns all that stands over the code's values. */
  PoolSettings given() {
    return sources.values().stream().reduce(PoolSettings.empty(), PoolSettings::with).with(byHand);
  }

  /** Returns these layers with what a source gives replaced. Only what it changed overrules. */
  Layers withSource(Object source, PoolSettings before, PoolSettings now) {
    Map<Object, PoolSettings> changed = new LinkedHashMap<>(sources);
    changed.remove(source);
    if (!now.keys().isEmpty()) {
      changed.put(source, now);
    }
    return new Layers(code, changed, byHand.without(differing(before, now)));
  }

  /** Returns these layers with a source's values taken for the code's. */
  Layers withSourceClosed(Object source) {
    Map<Object, PoolSettings> changed = new LinkedHashMap<>(sources);
    PoolSettings last = changed.remove(source);
    if (last == null) {
      return this;
    }
    // What it overruled must not come back.
    boolean earlier = true;
    for (Object other : sources.keySet()) {
      earlier &= other != source;
      if (earlier) {
        changed.computeIfPresent(other, (unused, settings) -> settings.without(last.keys()));
      }
    }
    return new Layers(code.with(last), changed, byHand);
  }

  Layers withByHand(PoolSettings given, List<Setting<?>> withdrawn) {
    return new Layers(code, sources, byHand.without(withdrawn).with(given));
  }

  /** Returns these layers after the code has changed the pool from one state to another. */
  Layers withCodeChange(PoolSettings before, PoolSettings now) {
    List<Setting<?>> keys = differing(before, now);
    PoolSettings changes = now.only(keys);
    Map<Object, PoolSettings> overruled = new LinkedHashMap<>(sources);
    overruled.replaceAll((source, settings) -> settings.without(keys));
    return new Layers(code.with(changes), overruled, byHand.without(keys));
  }

  /** Returns the settings whose values differ, in their usual order. */
  static List<Setting<?>> differing(PoolSettings one, PoolSettings other) {
    return Setting.all().stream().filter(key -> !one.get(key).equals(other.get(key))).toList();
  }
}
