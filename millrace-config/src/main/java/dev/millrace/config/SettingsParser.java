package dev.millrace.config;

import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.Locale;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Turns YAML or properties into a {@link SettingsDocument}. With a {@link dev.millrace.Tuner}, it
 * is all that another source of settings needs.
 *
 * <pre>{@code
 * void onNewContent(Tuner tuner, byte[] yaml) {
 *   tuner.apply(SettingsParser.parse("pools.yaml", yaml));
 * }
 * }</pre>
 */
public final class SettingsParser {
  static final int MAX_BYTES = 1024 * 1024;

  private SettingsParser() {}

  /**
   * Parses a document. Keys outside {@code millrace} are ignored.
   *
   * @param name the name of the file or node: one that ends in {@code .properties} is read as
   *     properties, and any other as YAML
   * @param content at most 1 MB of UTF-8, or of UTF-16 with a byte-order mark
   * @return the settings under {@code millrace}
   * @throws SettingsException if it is empty, malformed or too large, or has a bad key or value.
   *     The caller adds the name to the message.
   */
  public static SettingsDocument parse(String name, byte[] content) {
    if (content.length > MAX_BYTES) {
      throw new SettingsException("It is larger than 1 MB.");
    }
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(content))) {
      StringWriter decoded = new StringWriter();
      reader.transferTo(decoded);
      // Text pasted from a web page has no-break spaces, and input methods type full-width ones.
      // As indentation, they would put a key outside "millrace" unnoticed.
      String text = decoded.toString().replaceAll("\\p{Zs}", " ");
      if (text.isBlank()) {
        throw new SettingsException("It is empty.");
      }
      boolean isProperties = name.toLowerCase(Locale.ROOT).endsWith(".properties");
      return (isProperties ? PropertiesReader.read(text) : YamlReader.read(text)).toDocument();
    } catch (CharacterCodingException e) {
      throw new SettingsException("It is not UTF-8 text. Save it as UTF-8.");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
