package dev.millrace.monitor;

import dev.millrace.stats.SettingsChange;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Collects the changes to a pool's settings between two notices, for their alarm. */
final class SettingsNews {
  private static final int MAX_NAMED = 8;

  private final BooleanSupplier noticeIsOwed;

  // Guarded by this object's monitor. Both lists are the first few of what is counted beside them.
  private final MinuteCount lastMinute = new MinuteCount();
  private final List<SettingsChange> firstFresh = new ArrayList<>();
  private long fresh;
  private final List<SettingsChange> named = new ArrayList<>();
  private long described;
  private String sentence = "";

  /** The supplier says whether the last finding has yet to be told. */
  SettingsNews(BooleanSupplier noticeIsOwed) {
    this.noticeIsOwed = noticeIsOwed;
  }

  synchronized void add(List<SettingsChange> changes) {
    fill(firstFresh, changes);
    fresh += changes.size();
  }

  /** Returns the last minute's count, and in words the latest changes and any still untold. */
  synchronized Finding measure(long now) {
    if (fresh > 0) {
      if (!noticeIsOwed.getAsBoolean()) {
        named.clear();
        described = 0;
      }
      fill(named, firstFresh);
      described += fresh;
      sentence = describe();
    }
    String words = sentence;
    Finding finding = new Finding(lastMinute.advance(now, fresh), () -> words, () -> "", fresh > 0);
    firstFresh.clear();
    fresh = 0;
    return finding;
  }

  private static void fill(List<SettingsChange> list, List<SettingsChange> more) {
    list.addAll(more.subList(0, Math.min(more.size(), MAX_NAMED - list.size())));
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
    long more = described - named.size();
    return text + (more > 0 ? "; and " + Text.number(more) + " more." : ".");
  }
}
