package dev.millrace.settings;

/** Settings were refused, and nothing has changed. The message is one line, and names the key. */
public final class SettingsException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates an exception with no cause.
   *
   * @param message one line that names the key and gives the reason
   */
  public SettingsException(String message) {
    super(message);
  }
}
