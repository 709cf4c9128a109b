package dev.millrace.engine;

import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import java.util.ArrayList;
import java.util.List;

/**
 * Who has said what about a pool's settings. For each key the last word counts, and when that is
 * withdrawn, the one before it counts again. It is immutable.
 *
 * @param code what the builder and the setters gave, for every key
 * @param words what others have given over that, oldest first
 */
record Layers(PoolSettings code, List<Layers.Word> words) {
  /** The source of what operators give. Their words are not kept once they are overruled. */
  private static final Object HAND = new Object();

  /** One value from one source. */
  record Word(Object source, Setting<?> key, PoolSettings value) {}

  static Layers of(PoolSettings code) {
    return new Layers(code, List.of());
  }

  /** Returns all that stands over the code's values. */
  PoolSettings given() {
    return words.stream().map(Word::value).reduce(PoolSettings.empty(), PoolSettings::with);
  }

  /** Returns these layers after a source has gone from giving one thing to giving another. */
  Layers withSource(Object source, PoolSettings before, PoolSettings now) {
    return replace(source, differing(before, now), now);
  }

  Layers withByHand(PoolSettings given, List<Setting<?>> withdrawn) {
    PoolSettings all = PoolSettings.defaults();
    List<Setting<?>> keys = differing(all, all.without(withdrawn).without(given.keys()));
    return replace(HAND, keys, given);
  }

  private Layers replace(Object source, List<Setting<?>> keys, PoolSettings now) {
    List<Word> changed = new ArrayList<>(words);
    changed.removeIf(
        word -> keys.contains(word.key()) && (word.source() == source || word.source() == HAND));
    for (Setting<?> key : keys) {
      if (now.keys().contains(key)) {
        changed.add(new Word(source, key, now.only(List.of(key))));
      }
    }
    return new Layers(code, changed);
  }

  /** Returns these layers with a source's values taken for the code's. */
  Layers withSourceClosed(Object source) {
    PoolSettings kept = code;
    List<Word> standing = new ArrayList<>();
    for (Word word : words) {
      if (word.source() == source) {
        kept = kept.with(word.value());
        standing.removeIf(earlier -> earlier.key() == word.key());
      } else {
        standing.add(word);
      }
    }
    return new Layers(kept, standing);
  }

  /** Returns these layers after the code has set some values, which overrules everyone. */
  Layers withCode(PoolSettings changes) {
    return new Layers(
        code.with(changes),
        words.stream().filter(word -> !changes.keys().contains(word.key())).toList());
  }

  /** Returns the settings whose values differ, in their usual order. */
  static List<Setting<?>> differing(PoolSettings one, PoolSettings other) {
    return Setting.all().stream().filter(key -> !one.get(key).equals(other.get(key))).toList();
  }
}
