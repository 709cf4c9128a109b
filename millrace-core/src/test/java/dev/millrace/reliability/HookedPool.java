package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A pool whose protected hooks a test can fill in. */
final class HookedPool extends MillraceExecutor {
  volatile Consumer<Runnable> before = task -> {};
  volatile BiConsumer<Runnable, Throwable> after = (task, thrown) -> {};
  volatile Runnable atTermination = NOTHING;

  HookedPool(int threads) {
    super(threads, threads, 1, MINUTES, new WorkQueue<>(1_000));
  }

  @Override
  protected void beforeExecute(Thread thread, Runnable task) {
    before.accept(task);
  }

  @Override
  protected void afterExecute(Runnable task, Throwable thrown) {
    after.accept(task, thrown);
  }

  @Override
  protected void terminated() {
    atTermination.run();
  }
}
