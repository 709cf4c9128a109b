package dev.millrace.spring.internal.naming;

import dev.millrace.spi.CurrentTask;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** What happens just before Spring submits an {@code @Async} call, and just inside its task. */
@SuppressWarnings("try") // The scopes are there to be closed.
abstract sealed class AsyncAdvice implements MethodInterceptor {
  /**
   * How many calls each thread is in the middle of submitting. An executor may run one there. It is
   * an array so that no thread keeps a class of ours loaded.
   */
  private static final ThreadLocal<int[]> SUBMITTING = ThreadLocal.withInitial(() -> new int[1]);

  /** Names the task that the call submits. */
  static final class Outside extends AsyncAdvice {
    private final Map<Method, String> names = new ConcurrentHashMap<>();

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
      String name = names.get(call.getMethod());
      if (name == null) {
        name = names.computeIfAbsent(call.getMethod(), it -> MethodNames.of(call.getThis(), it));
      }
      int[] depth = SUBMITTING.get();
      depth[0]++;
      try (var scope = CurrentTask.submitAs(name, LogContext.capture())) {
        return call.proceed();
      } finally {
        depth[0]--;
      }
    }
  }

  /** Sees the method's failure before Spring gives it to a handler or a future. */
  static final class Inside extends AsyncAdvice {
    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
      if (SUBMITTING.get()[0] > 0) {
        // The running task, if there is one, is the caller's, and has not failed.
        try (var scope = CurrentTask.submitAs(null, null)) {
          return call.proceed();
        }
      }
      try {
        Object result = call.proceed();
        if (result instanceof Future<?> future) {
          future.get(); // Spring would wait for it next, and catches the same either way.
        }
        return result;
      } catch (Throwable thrown) {
        Throwable cause = thrown instanceof ExecutionException ? thrown.getCause() : null;
        Throwable failure = cause == null ? thrown : cause;
        if (Future.class.isAssignableFrom(call.getMethod().getReturnType())) {
          CurrentTask.failed(failure);
        } else {
          CurrentTask.failedAndLogged(failure);
        }
        throw thrown;
      }
    }
  }
}
