package dev.millrace.monitor.internal.alarm;

import static dev.millrace.settings.AlarmKind.SETTINGS_REFUSED;

import dev.millrace.monitor.internal.alarm.Notice.State;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.stats.SourceStatus;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The alarm {@code settings-refused}, which belongs to a source of settings and not to a pool. It
 * clears at the second good reading in a row. Sources of one name share an alarm. Only the
 * monitor's thread changes it.
 */
public final class SourceAlarms {
  /** Stands in a notice for the pool's id. No pool has it. */
  private static final long NO_POOL = 0;

  private static final int MAX_REASON_LENGTH = 1_000;

  private final Supplier<String> instance;
  private final Consumer<Notice> receivers;

  /** By the source's name. Each map is complete before it is stored here. */
  private volatile Map<String, Notice> up = Map.of();

  private Set<String> refusedAtLastReading = Set.of();

  public SourceAlarms(Supplier<String> instance, Consumer<Notice> receivers) {
    this.instance = instance;
    this.receivers = receivers;
  }

  /** Sends the notices that are due. */
  public void update(List<SourceStatus> sources) {
    Map<String, Notice> before = up;
    Map<String, Notice> now = new LinkedHashMap<>();
    for (SourceStatus status : sources) {
      String source = status.source();
      if (status.refusal().isPresent()) {
        Notice earlier = before.get(source);
        Instant since = earlier != null ? earlier.time() : status.refusal().get().time();
        String reason = Text.clip(status.refusal().get().reason(), MAX_REASON_LENGTH);
        String message = "Its latest settings were refused. " + reason;
        now.putIfAbsent(source, notice(since, source, State.RAISED, message));
      }
    }
    // A source that merges several may drop its refusal for a moment, while it applies one of them.
    Set<String> refusedNow = Set.copyOf(now.keySet());
    refusedAtLastReading.forEach(source -> now.computeIfAbsent(source, before::get));
    refusedAtLastReading = refusedNow;
    up = now;

    for (String source : before.keySet()) {
      if (!now.containsKey(source)) {
        boolean open = sources.stream().anyMatch(status -> status.source().equals(source));
        String message = open ? "Its latest settings are in force." : "It is no longer followed.";
        receivers.accept(notice(Instant.now(), source, State.CLEARED, message));
      }
    }
    now.forEach(
        (source, raised) -> {
          if (!before.containsKey(source)) {
            receivers.accept(raised);
          }
        });
  }

  /** Returns the alarms that were up at the last {@link #update}, each with its latest reason. */
  public List<Notice> active() {
    return List.copyOf(up.values());
  }

  private Notice notice(Instant time, String source, State state, String message) {
    return new Notice(
        time, instance.get(), Text.line(source), NO_POOL, SETTINGS_REFUSED, state, message);
  }
}
