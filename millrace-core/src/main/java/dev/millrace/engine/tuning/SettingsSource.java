package dev.millrace.engine.tuning;

import dev.millrace.internal.support.Text;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.settings.SettingOrigin.Kind;
import dev.millrace.settings.SettingsDocument;
import java.util.Map;

/** What pools know a tuner by, so that none holds the tuner. It is compared by identity. */
public final class SettingsSource implements Layers.Giver {
  final String name;

  /** The document in force. Written under {@link Tuning#LOCK}. */
  public volatile SettingsDocument document = SettingsDocument.of(Map.of());

  public SettingsSource(String name) {
    this.name = Text.oneLine(name);
  }

  /** A key can move to or from the defaults without any change to its pool, so this looks now. */
  @Override
  public SettingOrigin originOf(String pool, Setting<?> key) {
    SettingsDocument now = document;
    boolean fromDefaults =
        now.defaults().keys().contains(key) && !now.own(pool).keys().contains(key);
    return new SettingOrigin(fromDefaults ? Kind.SOURCE_DEFAULTS : Kind.SOURCE, name);
  }
}
