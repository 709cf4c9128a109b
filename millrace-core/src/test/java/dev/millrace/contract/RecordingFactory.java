package dev.millrace.contract;

import dev.millrace.testing.Await;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;

/** Remembers the threads that it made and what reached their uncaught-exception handlers. */
final class RecordingFactory implements ThreadFactory {
  final List<Thread> threads = new CopyOnWriteArrayList<>();
  final List<Throwable> uncaught = new CopyOnWriteArrayList<>();

  @Override
  public Thread newThread(Runnable worker) {
    Thread thread = new Thread(worker);
    thread.setUncaughtExceptionHandler((source, failure) -> uncaught.add(failure));
    threads.add(thread);
    return thread;
  }

  long alive() {
    return threads.stream().filter(Thread::isAlive).count();
  }

  /** Waits until every thread is parked or has ended. */
  void awaitQuiet() {
    Await.eventually(
        "no worker runs",
        () ->
            threads.stream()
                .map(Thread::getState)
                .allMatch(
                    state ->
                        state == Thread.State.WAITING
                            || state == Thread.State.TIMED_WAITING
                            || state == Thread.State.TERMINATED));
  }
}
