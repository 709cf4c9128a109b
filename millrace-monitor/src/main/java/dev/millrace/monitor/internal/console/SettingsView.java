package dev.millrace.monitor.internal.console;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.inspection.Inspectors;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.LaneKeys;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Builds the JSON of a pool's settings. */
final class SettingsView {
  private SettingsView() {}

  /**
   * Returns the pool's settings, without those of alarms that cannot be raised, and with those of
   * each lane that has a limit or is in use.
   */
  static ArrayNode of(RegisteredPool pool, PoolSummary summary) {
    PoolSettings settings = pool.settings();
    Map<String, String> values = settings.asMap();
    List<Setting<?>> shown = new ArrayList<>(Setting.all());
    shown.retainAll(settings.keys());
    for (AlarmKind kind : summary.unmeasured()) {
      shown.removeIf(setting -> setting.key().startsWith("alarms." + kind.key() + "."));
    }
    Set<String> lanes = new TreeSet<>(settings.lanes());
    Inspectors.lanes(pool).forEach(used -> lanes.add(used.lane()));
    lanes.forEach(lane -> shown.addAll(LaneKeys.of(lane).all()));

    Map<Setting<?>, SettingOrigin> origins = pool.origins();
    ArrayNode view = Json.MAPPER.createArrayNode();
    for (Setting<?> setting : shown) {
      ObjectNode entry =
          view.addObject()
              .put("key", setting.key())
              .put("value", values.getOrDefault(setting.key(), setting.defaultText()))
              .put("live", setting.isLive())
              .put("description", setting.description());
      // A lane's limit that is not among the pool's keys has not been given. An older copy of
      // Millrace does not know the origins of the others.
      SettingOrigin origin =
          settings.keys().contains(setting) || origins.containsKey(setting)
              ? origins.get(setting)
              : SettingOrigin.DEFAULT;
      entry
          .putObject("origin")
          .put("type", origin == null ? "unknown" : Text.key(origin.kind()))
          .put("name", origin == null ? "" : Text.line(origin.name()));
    }
    return view;
  }
}
