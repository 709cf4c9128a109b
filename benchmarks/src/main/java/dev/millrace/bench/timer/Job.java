package dev.millrace.bench.timer;

import io.netty.util.Timeout;
import io.netty.util.TimerTask;
import java.util.concurrent.Callable;

/** A task in the form that each scheduler takes, so that none pays for an adapter of ours. */
record Job(Runnable action) implements Runnable, Callable<Boolean>, TimerTask {
  static final Job EMPTY = new Job(() -> {});

  @Override
  public void run() {
    action.run();
  }

  @Override
  public void run(Timeout timeout) {
    action.run();
  }

  @Override
  public Boolean call() {
    action.run();
    return true;
  }
}
