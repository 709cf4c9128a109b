package dev.millrace.monitor;

import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.List;

/** Collects the changes to a pool's settings between two readings, for their alarm. */
final class SettingsNews {
  private static final int MAX_NAMED = 8;

  // Guarded by this object's monitor.
  private final MinuteCount lastMinute = new MinuteCount();
  private final List<SettingsChange> named = new ArrayList<>();
  private long fresh;
  private String latest = "";

  synchronized void add(List<SettingsChange> changes) {
    named.addAll(changes.subList(0, Math.min(changes.size(), MAX_NAMED - named.size())));
    fresh += changes.size();
  }

  /** Returns the last minute's count, and in words the last interval that had any change. */
  synchronized Finding measure(long now) {
    String sentence = fresh > 0 ? describe() : latest;
    Finding finding =
        new Finding(lastMinute.advance(now, fresh), () -> sentence, () -> "", fresh > 0);
    latest = sentence;
    named.clear();
    fresh = 0;
    return finding;
  }

  private String describe() {
    StringBuilder text = new StringBuilder("Changed");
    String source = null;
    for (SettingsChange change : named) {
      if (change.source().equals(source)) {
        text.append(", ");
      } else {
        text.append(source == null ? " by " : "; by ").append(Text.line(change.source()) + ": ");
        source = change.source();
      }
      text.append(Text.line(change.key() + " from " + change.from() + " to " + change.to()));
    }
    long more = fresh - named.size();
    return text + (more > 0 ? "; and " + Text.number(more) + " more." : ".");
  }
}
