package dev.millrace.engine.tuning;

import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import java.util.ArrayList;
import java.util.List;

/**
 * Which source has given which of a pool's settings. For each key the last override counts, and
 * when that is withdrawn, the one before it counts again. It is immutable.
 *
 * @param code what the builder and the setters gave, for every key
 * @param overrides what others have given over that, oldest first
 */
record Layers(PoolSettings code, List<Layers.Value> overrides) {
  /** The source of what operators give. Their overrides are not kept once they are overruled. */
  private static final String OPERATOR = "an operator";

  /** One value from one source. */
  record Value(Object source, Setting<?> key, PoolSettings value) {}

  static Layers of(PoolSettings code) {
    return new Layers(code, List.of());
  }

  /** Returns all that stands over the code's values. */
  PoolSettings given() {
    return overrides.stream().map(Value::value).reduce(PoolSettings.empty(), PoolSettings::with);
  }

  /** Returns these layers after a source has gone from giving one thing to giving another. */
  Layers withSource(Object source, PoolSettings before, PoolSettings now) {
    return replace(source, differing(before, now), now);
  }

  Layers withByHand(PoolSettings given, List<Setting<?>> withdrawn) {
    PoolSettings all = PoolSettings.defaults();
    List<Setting<?>> keys = differing(all, all.without(withdrawn).without(given.keys()));
    return replace(OPERATOR, keys, given);
  }

  private Layers replace(Object source, List<Setting<?>> keys, PoolSettings now) {
    List<Value> changed = new ArrayList<>(overrides);
    changed.removeIf(
        override ->
            keys.contains(override.key())
                && (override.source() == source || override.source() == OPERATOR));
    for (Setting<?> key : keys) {
      if (now.keys().contains(key)) {
        changed.add(new Value(source, key, now.only(List.of(key))));
      }
    }
    return new Layers(code, changed);
  }

  /** Returns these layers with a source's values taken for the code's. */
  Layers withSourceClosed(Object source) {
    PoolSettings kept = code;
    List<Value> standing = new ArrayList<>();
    for (Value override : overrides) {
      if (override.source() == source) {
        kept = kept.with(override.value());
        standing.removeIf(earlier -> earlier.key() == override.key());
      } else {
        standing.add(override);
      }
    }
    return new Layers(kept, standing);
  }

  /** Returns these layers after the code has set some values, which overrules everyone. */
  Layers withCode(PoolSettings changes) {
    return new Layers(
        code.with(changes),
        overrides.stream().filter(override -> !changes.keys().contains(override.key())).toList());
  }

  /** Returns the settings whose values differ, in their usual order. */
  static List<Setting<?>> differing(PoolSettings one, PoolSettings other) {
    return Setting.all().stream().filter(key -> !one.get(key).equals(other.get(key))).toList();
  }
}
