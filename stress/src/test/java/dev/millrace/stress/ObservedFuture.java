package dev.millrace.stress;

import dev.millrace.task.TaskFuture;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** A future that counts its calls of {@code done()}, and tells its outcome without waiting. */
public final class ObservedFuture extends TaskFuture<String> {
  private final AtomicInteger doneCalls = new AtomicInteger();

  public ObservedFuture(Callable<String> task) {
    super(task);
  }

  @Override
  public void set(String result) {
    super.set(result);
  }

  @Override
  public void setException(Throwable failure) {
    super.setException(failure);
  }

  @Override
  protected void done() {
    doneCalls.incrementAndGet();
  }

  /** Fails it and interrupts its task, as a time-out does. Returns whether that came first. */
  public boolean timeOut() {
    return failAndInterrupt(new TimeoutException());
  }

  public int doneCalls() {
    return doneCalls.get();
  }

  /** Returns the result, or else "pending", "cancelled" or "failed". */
  public String outcome() {
    try {
      return isDone() ? get() : "pending";
    } catch (CancellationException e) {
      return "cancelled";
    } catch (ExecutionException e) {
      return "failed";
    } catch (InterruptedException e) {
      throw new AssertionError("get() waited for a future that was done", e);
    }
  }
}
