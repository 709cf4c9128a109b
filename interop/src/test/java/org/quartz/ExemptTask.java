package org.quartz;

/**
 * A task in one of the packages whose tasks the OpenTelemetry agent gives no context.
 *
 * @param body what it does
 */
public record ExemptTask(Runnable body) implements Runnable {
  @Override
  public void run() {
    body.run();
  }
}
