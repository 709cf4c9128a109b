package dev.millrace.spring.internal.context;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/** Repeats one step on a daemon thread of its own, so that a source that hangs delays no other. */
final class Poller implements AutoCloseable {
  private final String name;
  private final Runnable step;
  private final ScheduledExecutorService timer;

  /** Used by the timer's thread alone. */
  private boolean failing;

  @SuppressWarnings("FutureReturnValueIgnored") // run() lets nothing escape.
  Poller(String name, Duration interval, Runnable step) {
    this.name = name;
    this.step = step;
    timer =
        Executors.newSingleThreadScheduledExecutor(
            task -> {
              Thread thread = new Thread(null, task, name, 0, false);
              thread.setDaemon(true);
              return thread;
            });
    long nanos = NANOSECONDS.convert(interval);
    timer.scheduleWithFixedDelay(this::run, nanos, nanos, NANOSECONDS);
  }

  private void run() {
    try {
      step.run();
      failing = false;
    } catch (RuntimeException | Error e) {
      if (!failing && !timer.isShutdown()) {
        System.getLogger("dev.millrace")
            .log(Level.ERROR, name + " could not read the settings, and keeps trying.", e);
      }
      failing = true;
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }
}
