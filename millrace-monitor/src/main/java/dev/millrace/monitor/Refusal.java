package dev.millrace.monitor;

/** The console will not serve a request. The message is for whoever sent it. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  /** The HTTP status. */
  final int status;

  Refusal(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }
}
