package dev.millrace.monitor.internal.alarm;

import dev.millrace.monitor.internal.support.Text;
import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.List;

/** A batch of changes to a pool's settings: the first few, and a count of all. Not thread-safe. */
final class SettingsChanges {
  private static final int MAX_LISTED = 8;

  private final List<SettingsChange> listed = new ArrayList<>();
  private long count;

  void add(List<SettingsChange> changes) {
    listed.addAll(changes.subList(0, Math.min(changes.size(), MAX_LISTED - listed.size())));
    count += changes.size();
  }

  void add(SettingsChanges later) {
    add(later.listed);
    count += later.count - later.listed.size();
  }

  long count() {
    return count;
  }

  void clear() {
    listed.clear();
    count = 0;
  }

  String describe() {
    StringBuilder text = new StringBuilder("Changed");
    String source = null;
    for (SettingsChange change : listed) {
      if (change.source().equals(source)) {
        text.append(", ");
      } else {
        text.append(source == null ? " by " : "; by ").append(Text.line(change.source()) + ": ");
        source = change.source();
      }
      text.append(Text.line(change.key() + " from " + change.from() + " to " + change.to()));
    }
    long more = count - listed.size();
    return text + (more > 0 ? "; and " + Text.number(more) + " more." : ".");
  }
}
