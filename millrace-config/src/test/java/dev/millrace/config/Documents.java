package dev.millrace.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.settings.SettingsDocument;

/** Documents for tests. */
final class Documents {
  private Documents() {}

  static SettingsDocument yaml(String text) {
    return SettingsParser.parse("pools.yaml", text.getBytes(UTF_8));
  }

  static SettingsDocument properties(String text) {
    return SettingsParser.parse("pools.properties", text.getBytes(UTF_8));
  }

  /** Returns YAML for one pool, with a line for each setting. */
  static String pool(String name, String... settings) {
    StringBuilder text = new StringBuilder("millrace:\n  pools:\n    " + name + ":\n");
    for (String setting : settings) {
      text.append("      ").append(setting).append('\n');
    }
    return text.toString();
  }
}
