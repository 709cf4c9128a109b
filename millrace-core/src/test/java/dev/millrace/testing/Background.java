package dev.millrace.testing;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/** A call on a thread of its own, whose result or failure the test picks up. */
public final class Background<T> {
  /** A call with no result. */
  public interface Action {
    void run() throws Exception;
  }

  private final FutureTask<T> outcome;
  private final Thread thread;

  private Background(Callable<T> body) {
    outcome = new FutureTask<>(body);
    thread = new Thread(outcome, Thread.currentThread().getName() + "-background");
    thread.setDaemon(true);
  }

  /** Starts a call that has a result. */
  public static <T> Background<T> call(Callable<T> body) {
    Background<T> background = new Background<>(body);
    background.thread.start();
    return background;
  }

  /** Starts a call that has none. */
  public static Background<Void> run(Action body) {
    return call(
        () -> {
          body.run();
          return null;
        });
  }

  /** Waits until the call is parked, and returns this. */
  public Background<T> parked() {
    Await.parked(thread);
    return this;
  }

  /** Waits for the call and returns its result. Fails the test if it threw. */
  public T join() {
    try {
      return awaitOutcome();
    } catch (ExecutionException e) {
      throw new AssertionError("The background call threw", e.getCause());
    }
  }

  /** Waits for the call and returns what it threw. Fails the test if it returned. */
  public Throwable failure() {
    try {
      throw new AssertionError("The background call returned " + awaitOutcome());
    } catch (ExecutionException e) {
      return e.getCause();
    }
  }

  /** Returns whether the call has ended. */
  public boolean isDone() {
    return outcome.isDone();
  }

  /** Interrupts the call, and returns this. */
  public Background<T> interrupt() {
    thread.interrupt();
    return this;
  }

  /** Returns the call's thread. */
  public Thread thread() {
    return thread;
  }

  private T awaitOutcome() throws ExecutionException {
    try {
      thread.join(Await.PATIENCE.toMillis());
      return outcome.get(0, NANOSECONDS);
    } catch (InterruptedException | TimeoutException e) {
      throw new AssertionError("The background call has not ended\n" + Stacks.of(thread), e);
    }
  }
}
