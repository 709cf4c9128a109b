package dev.millrace.model;

/** The rejection handlers: the JDK's four, and one that only takes note of what it gets. */
enum Handler {
  ABORT,
  CALLER_RUNS,
  DISCARD,
  DISCARD_OLDEST,
  CUSTOM
}
