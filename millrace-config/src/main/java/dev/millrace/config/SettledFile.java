package dev.millrace.config;

import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Reads a settings file each time that a change of it is complete, and applies nothing. It is for a
 * framework that merges the file with settings of its own; others use {@link SettingsFile}, which
 * has the same formats and waits. One thread at a time may use it.
 *
 * <pre>{@code
 * void everyPollInterval(SettledFile file, Tuner tuner) {
 *   if (file.poll()) {
 *     tuner.apply(file.read());
 *   }
 * }
 * }</pre>
 */
public final class SettledFile {
  /** How often to call {@link #poll}. */
  public static final Duration POLL_INTERVAL = Duration.ofMillis(500);

  private final SettlingRule rule;
  private FileSnapshot settled;
  private int linesOfLastDocument;

  /**
   * Takes the file's present content as settled.
   *
   * @param file a YAML or properties file, which need not exist
   */
  public SettledFile(Path file) {
    settled = FileSnapshot.of(file);
    rule = new SettlingRule(settled);
  }

  /**
   * Reads the file again. Call this every {@link #POLL_INTERVAL}.
   *
   * @return whether it has now settled on other content, or on none
   */
  public boolean poll() {
    FileSnapshot current = FileSnapshot.of(settled.file());
    boolean changed = rule.hasSettled(current, linesOfLastDocument) && !current.equals(settled);
    if (changed) {
      settled = current;
    }
    return changed;
  }

  /**
   * {@return the content on which the file last settled}
   *
   * @throws SettingsException if it was missing, empty or bad. The message names the file.
   */
  public SettingsDocument read() {
    try {
      SettingsDocument document = settled.parse();
      linesOfLastDocument = settled.lines();
      return document;
    } catch (SettingsException e) {
      throw new SettingsException(settled.file() + ": " + e.getMessage());
    }
  }
}
