package dev.millrace.spring.internal.executor;

import dev.millrace.policy.Overload;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.UnaryOperator;

/**
 * A rejection handler of the application's. It may cast a task to its decorator's class, and so is
 * given the task without what {@link DecoratingExecutor} has put round it.
 */
record OwnHandler(RejectedExecutionHandler handler, UnaryOperator<Runnable> unwrap)
    implements RejectedExecutionHandler {

  /** Leaves the JDK's and Millrace's policies as they are, since core knows them by their class. */
  static RejectedExecutionHandler of(
      RejectedExecutionHandler handler, UnaryOperator<Runnable> unwrap) {
    return handler instanceof Overload
            || handler.getClass().getEnclosingClass() == ThreadPoolExecutor.class
        ? handler
        : new OwnHandler(handler, unwrap);
  }

  @Override
  public void rejectedExecution(Runnable task, ThreadPoolExecutor pool) {
    handler.rejectedExecution(unwrap.apply(task), pool);
  }
}
