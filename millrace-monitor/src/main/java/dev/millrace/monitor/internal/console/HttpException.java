package dev.millrace.monitor.internal.console;

/** The console refuses a request. The status and the message are sent to the client. */
public final class HttpException extends Exception {
  private static final long serialVersionUID = 1;

  final int status;

  HttpException(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }
}
