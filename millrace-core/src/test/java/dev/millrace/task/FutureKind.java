package dev.millrace.task;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableFuture;
import java.util.function.Consumer;

/** Our future and the JDK's. That a test passes on the JDK's proves the test. */
enum FutureKind {
  JDK,
  MILLRACE;

  /** A subclass that makes the protected methods public. */
  interface Opened<V> extends RunnableFuture<V> {
    boolean runAndReset();

    void set(V result);

    void setException(Throwable failure);
  }

  <V> RunnableFuture<V> create(Callable<V> task) {
    return this == JDK ? new FutureTask<>(task) : new TaskFuture<>(task);
  }

  <V> RunnableFuture<V> create(Runnable task, V result) {
    return this == JDK ? new FutureTask<>(task, result) : new TaskFuture<>(task, result);
  }

  /** Returns a subclass that adds the name of each overridable method to the list when called. */
  <V> Opened<V> recording(Callable<V> task, List<String> calls) {
    return opened(task, calls::add);
  }

  /** Returns a subclass that passes on the name of each overridable method when it is called. */
  <V> Opened<V> opened(Callable<V> task, Consumer<String> onCall) {
    return this == JDK ? new OpenedJdk<>(task, onCall) : new OpenedMillrace<>(task, onCall);
  }

  private static final class OpenedJdk<V> extends FutureTask<V> implements Opened<V> {
    private final Consumer<String> onCall;

    OpenedJdk(Callable<V> task, Consumer<String> onCall) {
      super(task);
      this.onCall = onCall;
    }

    @Override
    public boolean runAndReset() {
      return super.runAndReset();
    }

    @Override
    public void set(V result) {
      onCall.accept("set");
      super.set(result);
    }

    @Override
    public void setException(Throwable failure) {
      onCall.accept("setException");
      super.setException(failure);
    }

    @Override
    protected void done() {
      onCall.accept("done");
    }
  }

  private static final class OpenedMillrace<V> extends TaskFuture<V> implements Opened<V> {
    private final Consumer<String> onCall;

    OpenedMillrace(Callable<V> task, Consumer<String> onCall) {
      super(task);
      this.onCall = onCall;
    }

    @Override
    public boolean runAndReset() {
      return super.runAndReset();
    }

    @Override
    public void set(V result) {
      onCall.accept("set");
      super.set(result);
    }

    @Override
    public void setException(Throwable failure) {
      onCall.accept("setException");
      super.setException(failure);
    }

    @Override
    protected void done() {
      onCall.accept("done");
    }
  }
}
