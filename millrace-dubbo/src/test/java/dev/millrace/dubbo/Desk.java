package dev.millrace.dubbo;

/** The service under test. */
public interface Desk {
  /** Returns the name of the thread that served it. */
  String ask();

  /** Keeps its thread until the test lets go. */
  String hold();

  /** Returns the caller's attachment of this name. */
  String attachment(String key);
}
