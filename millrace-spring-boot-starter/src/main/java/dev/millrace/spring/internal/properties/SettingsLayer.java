package dev.millrace.spring.internal.properties;

import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.SettingsDocument;
import java.util.ArrayList;
import java.util.List;
import org.springframework.core.env.Environment;

/**
 * The keys of pools that the environment or a settings file had at one moment. It is immutable, so
 * that one of the two can change while the other's latest state is refused.
 */
public final class SettingsLayer {
  public static final SettingsLayer EMPTY = new SettingsLayer(List.of());

  /** The properties of each source, highest precedence first. */
  final List<List<Property>> sources;

  private SettingsLayer(List<List<Property>> sources) {
    this.sources = sources;
  }

  /** Copies the keys of pools from an environment, and resolves their placeholders. */
  public static SettingsLayer of(Environment environment) {
    return new SettingsLayer(
        Property.bySource(environment, environment::resolvePlaceholders).stream()
            .map(source -> source.stream().filter(Property::isPoolSetting).toList())
            .toList());
  }

  /** Returns the keys of a document, which errors say to be from the given origin. */
  public static SettingsLayer of(SettingsDocument document, String origin) {
    List<Property> all = new ArrayList<>();
    addAll(document.defaults(), List.of("defaults"), origin, all);
    for (String pool : document.poolNames()) {
      if (document.declares(pool)) {
        all.add(Property.of(List.of("pools", pool), "", origin));
      }
      addAll(document.own(pool), List.of("pools", pool), origin, all);
    }
    return new SettingsLayer(List.of(all));
  }

  private static void addAll(
      PoolSettings settings, List<String> prefix, String origin, List<Property> all) {
    settings
        .asMap()
        .forEach(
            (key, text) -> {
              List<String> words = new ArrayList<>(prefix);
              words.addAll(List.of(key.split("\\.", -1)));
              if (key.startsWith("lanes.")) {
                // pools.POOL.lanes.LANE.KEY is written lanes.POOL.LANE.KEY.
                words.set(0, words.remove(prefix.size()));
              }
              all.add(Property.of(words, text, origin));
            });
  }

  /** Returns both layers, with this one's keys first in precedence. */
  public SettingsLayer over(SettingsLayer lower) {
    List<List<Property>> both = new ArrayList<>(sources);
    both.addAll(lower.sources);
    return new SettingsLayer(both);
  }
}
