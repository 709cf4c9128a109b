package dev.millrace.engine.tuning;

import dev.millrace.internal.support.Text;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * An immutable record of which source set each of a pool's settings. The latest override of a key
 * wins, and withdrawing that override restores the previous value.
 *
 * @param code what the builder and the setters gave
 * @param inherited those of the code's values that a source left when it was closed, oldest first
 * @param overrides what others have given over that, oldest first
 * @param lastGiven all that each source gave last, even if it has been overruled since
 */
record Layers(
    PoolSettings code,
    List<Layers.Value> inherited,
    List<Layers.Value> overrides,
    Map<SettingsSource, PoolSettings> lastGiven) {
  /** A source or an operator. */
  interface Giver {
    SettingOrigin originOf(String pool, Setting<?> key);
  }

  /** An operator's value is dropped once it is overridden. */
  private record Operator(String who) implements Giver {
    @Override
    public SettingOrigin originOf(String pool, Setting<?> key) {
      return new SettingOrigin(SettingOrigin.Kind.BY_HAND, who);
    }
  }

  /** One key's value, and who gave it. */
  record Value(Giver giver, Setting<?> key, PoolSettings value) {}

  static Layers of(PoolSettings code) {
    return new Layers(code, List.of(), List.of(), Map.of());
  }

  /** Returns the winning override of each key. */
  PoolSettings given() {
    return PoolSettings.merge(overrides.stream().map(Value::value).toList());
  }

  PoolSettings givenBy(SettingsSource source) {
    return lastGiven.getOrDefault(source, PoolSettings.empty());
  }

  /** Returns every value that is not the code's own. Of two for one key, the later is in force. */
  List<Value> givenByOthers() {
    return Stream.concat(inherited.stream(), overrides.stream()).toList();
  }

  boolean othersGave(String key) {
    return givenByOthers().stream().anyMatch(each -> each.key.key().equals(key));
  }

  /**
   * Returns these layers updated with the setters' changes. A value in force that no override
   * explains came from the code, and removes the overrides of its key.
   */
  Layers reconciledWith(PoolSettings inForce) {
    PoolSettings given = given();
    PoolSettings actual = LaneSettings.filledIn(inForce, given.lanes()).only(given.keys());
    Set<Setting<?>> overruled = differing(given, actual);
    Layers kept = withoutValuesOf(overruled);
    List<Setting<?>> overridden = new ArrayList<>(kept.given().keys());
    if (ConfigSettings.hasBothSizes(kept.given())) {
      overridden.add(Setting.AUTO_SIZE); // Two given sizes switch it off, not the code.
    }
    // The code may have no value for an overridden key of a lane.
    PoolSettings nextCode = inForce.without(overridden).with(code.only(overridden));
    List<Value> stillInherited =
        kept.inherited.stream().filter(each -> holds(nextCode, each)).toList();
    return new Layers(nextCode, stillInherited, kept.overrides, lastGiven);
  }

  private static boolean holds(PoolSettings settings, Value one) {
    return LaneSettings.filledIn(settings, one.value.lanes())
        .get(one.key)
        .equals(one.value.get(one.key));
  }

  /** Forgets what others have given for keys that the code has set. */
  Layers withoutValuesOf(Collection<Setting<?>> keys) {
    return new Layers(code, without(inherited, keys), without(overrides, keys), lastGiven);
  }

  private static List<Value> without(List<Value> values, Collection<Setting<?>> keys) {
    return values.stream().filter(each -> !keys.contains(each.key())).toList();
  }

  /** Updates a source's settings. Only the keys that changed become the latest overrides. */
  Layers withSource(SettingsSource source, PoolSettings now) {
    Map<SettingsSource, PoolSettings> sources = new HashMap<>(lastGiven);
    sources.put(source, now);
    return new Layers(
        code, inherited, replace(source, differing(givenBy(source), now), now), sources);
  }

  Layers withOperator(String who, PoolSettings given, List<Setting<?>> withdrawn) {
    Set<Setting<?>> keys = given().only(withdrawn).with(given).keys();
    return new Layers(
        code, inherited, replace(new Operator(Text.oneLine(who)), keys, given), lastGiven);
  }

  private List<Value> replace(Giver giver, Set<Setting<?>> keys, PoolSettings now) {
    List<Value> changed = new ArrayList<>(overrides);
    changed.removeIf(
        each ->
            keys.contains(each.key)
                && (each.giver.equals(giver) || each.giver instanceof Operator));
    for (Setting<?> key : keys) {
      if (now.keys().contains(key)) {
        changed.add(new Value(giver, key, now.only(List.of(key))));
      }
    }
    return changed;
  }

  /** Removes a source, and keeps its values as if the code had set them. */
  Layers withSourceClosed(SettingsSource source) {
    List<PoolSettings> kept = new ArrayList<>(List.of(code));
    List<Value> left = new ArrayList<>(inherited);
    List<Value> remaining = new ArrayList<>();
    for (Value override : overrides) {
      if (override.giver.equals(source)) {
        kept.add(override.value);
        left.removeIf(earlier -> earlier.key.equals(override.key));
        left.add(override);
        remaining.removeIf(earlier -> earlier.key.equals(override.key));
      } else {
        remaining.add(override);
      }
    }
    Map<SettingsSource, PoolSettings> sources = new HashMap<>(lastGiven);
    sources.remove(source);
    return new Layers(PoolSettings.merge(kept), left, remaining, sources);
  }

  /** Returns the settings whose values differ, in their usual order. */
  static Set<Setting<?>> differing(PoolSettings one, PoolSettings other) {
    Set<Setting<?>> keys = new LinkedHashSet<>(Setting.all());
    keys.addAll(LaneSettings.keysOf(one.with(other).lanes()));
    keys.removeIf(key -> one.get(key).equals(other.get(key)));
    return keys;
  }
}
