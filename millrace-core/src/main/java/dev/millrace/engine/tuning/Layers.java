package dev.millrace.engine.tuning;

import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An immutable record of which source set each of a pool's settings. The latest override of a key
 * wins, and withdrawing that override restores the previous value.
 *
 * @param code what the builder and the setters gave
 * @param overrides what others have given over that, oldest first
 * @param lastGiven all that each source gave last, even if it has been overruled since
 */
record Layers(
    PoolSettings code, List<Layers.Value> overrides, Map<Object, PoolSettings> lastGiven) {
  /** One override. A null source is an operator, whose value is dropped once overridden. */
  record Value(@Nullable Object source, Setting<?> key, PoolSettings value) {}

  static Layers of(PoolSettings code) {
    return new Layers(code, List.of(), Map.of());
  }

  /** Returns the winning override of each key. */
  PoolSettings given() {
    return PoolSettings.merge(overrides.stream().map(Value::value).toList());
  }

  /** Returns an operator's keys, in their usual order. Their values win, or would be gone. */
  Set<Setting<?>> givenByHand() {
    List<PoolSettings> values =
        overrides.stream().filter(each -> each.source() == null).map(Value::value).toList();
    return Collections.unmodifiableSet(differing(PoolSettings.empty(), PoolSettings.merge(values)));
  }

  PoolSettings givenBy(Object source) {
    return lastGiven.getOrDefault(source, PoolSettings.empty());
  }

  /**
   * Returns these layers updated with the setters' changes. A value in force that no override
   * explains came from the code, and removes the overrides of its key.
   */
  Layers reconciledWith(PoolSettings inForce) {
    PoolSettings given = given();
    PoolSettings actual = LaneSettings.filledIn(inForce, given.lanes()).only(given.keys());
    Layers kept = withoutOverrides(differing(given, actual));
    List<Setting<?>> overridden = new ArrayList<>(kept.given().keys());
    if (ConfigSettings.hasBothSizes(kept.given())) {
      overridden.add(Setting.AUTO_SIZE); // Two given sizes switch it off, not the code.
    }
    // The code may have no value for an overridden key of a lane.
    return new Layers(
        inForce.without(overridden).with(code.only(overridden)), kept.overrides, lastGiven);
  }

  Layers withoutOverrides(Set<Setting<?>> keys) {
    return new Layers(
        code, overrides.stream().filter(each -> !keys.contains(each.key())).toList(), lastGiven);
  }

  /** Updates a source's settings. Only the keys that changed become the latest overrides. */
  Layers withSource(Object source, PoolSettings now) {
    Map<Object, PoolSettings> sources = new HashMap<>(lastGiven);
    sources.put(source, now);
    return new Layers(code, replace(source, differing(givenBy(source), now), now), sources);
  }

  Layers withOperator(PoolSettings given, List<Setting<?>> withdrawn) {
    Set<Setting<?>> keys = given().only(withdrawn).with(given).keys();
    return new Layers(code, replace(null, keys, given), lastGiven);
  }

  private List<Value> replace(@Nullable Object source, Set<Setting<?>> keys, PoolSettings now) {
    List<Value> changed = new ArrayList<>(overrides);
    changed.removeIf(
        each -> keys.contains(each.key()) && (each.source() == source || each.source() == null));
    for (Setting<?> key : keys) {
      if (now.keys().contains(key)) {
        changed.add(new Value(source, key, now.only(List.of(key))));
      }
    }
    return changed;
  }

  /** Removes a source, and keeps its values as if the code had set them. */
  Layers withSourceClosed(Object source) {
    List<PoolSettings> kept = new ArrayList<>(List.of(code));
    List<Value> remaining = new ArrayList<>();
    for (Value override : overrides) {
      if (override.source() == source) {
        kept.add(override.value());
        remaining.removeIf(earlier -> earlier.key().equals(override.key()));
      } else {
        remaining.add(override);
      }
    }
    Map<Object, PoolSettings> sources = new HashMap<>(lastGiven);
    sources.remove(source);
    return new Layers(PoolSettings.merge(kept), remaining, sources);
  }

  /** Returns the settings whose values differ, in their usual order. */
  static Set<Setting<?>> differing(PoolSettings one, PoolSettings other) {
    Set<Setting<?>> keys = new LinkedHashSet<>(Setting.all());
    keys.addAll(LaneSettings.keysOf(one.with(other).lanes()));
    keys.removeIf(key -> one.get(key).equals(other.get(key)));
    return keys;
  }
}
