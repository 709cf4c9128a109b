package dev.millrace.agent.probe;

import static dev.millrace.agent.support.PrivateFields.field;
import static dev.millrace.agent.support.PrivateFields.nested;

import dev.millrace.agent.support.FutureResults;
import dev.millrace.engine.report.TaskKind.KindName;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * The user's code inside the JDK's wrappers: the futures of {@code submit} and {@code schedule},
 * and the tasks of {@code CompletableFuture}. Take it before the run, since they forget the code.
 *
 * @param code the {@code Runnable}, {@code Callable} or function; or another library's wrapper
 * @param future the innermost future, which catches what the code throws
 */
record UnwrappedTask(Object code, @Nullable Object future) {
  /** Stands for the code of a future that is done already, and will do nothing. */
  static final KindName CANCELLED = new KindName("(cancelled)");

  private static final Class<?> ADAPTER = nested(Executors.class, "RunnableAdapter");
  private static final VarHandle ADAPTED = field(ADAPTER, "task");

  private static final VarHandle CALLABLE = field(FutureTask.class, "callable");
  private static final VarHandle STATE = field(FutureTask.class, "state");
  private static final VarHandle OUTCOME = field(FutureTask.class, "outcome");
  private static final int EXCEPTIONAL = (int) field(FutureTask.class, "EXCEPTIONAL").get();

  /** The fields of one class of {@code CompletableFuture}'s tasks; null where it has none. */
  private record StageFields(@Nullable VarHandle function, @Nullable VarHandle future) {}

  private static final ClassValue<StageFields> STAGES =
      new ClassValue<>() {
        @Override
        protected StageFields computeValue(Class<?> type) {
          // The future of whenComplete also fails with its source, whatever its function does.
          boolean ownFailure = !type.getName().endsWith("WhenComplete");
          return new StageFields(
              stageField(type, "fn"), ownFailure ? stageField(type, "dep") : null);
        }
      };

  private static @Nullable VarHandle stageField(Class<?> type, String name) {
    if (type.getNestHost() != CompletableFuture.class) {
      return null;
    }
    boolean declares =
        Arrays.stream(type.getDeclaredFields()).anyMatch(field -> field.getName().equals(name));
    return declares ? field(type, name) : stageField(type.getSuperclass(), name);
  }

  /** Throws unless this JDK's {@code CompletableFuture} has the fields that are read here. */
  static void checkStages() {
    StageFields fields = STAGES.get(nested(CompletableFuture.class, "AsyncRun"));
    if (fields.function() == null || fields.future() == null) {
      throw new IllegalStateException("This JDK's CompletableFuture is not of a known shape");
    }
  }

  /** Runs none of the user's code. */
  static UnwrappedTask from(Object task) {
    Object code = task;
    Object future = null;
    while (true) {
      Object inner;
      if (code instanceof FutureTask<?> futureTask) {
        inner = CALLABLE.get(futureTask);
        future = inner == null ? null : futureTask;
      } else if (code.getClass() == ADAPTER) {
        inner = ADAPTED.get(code);
      } else if (code instanceof ForkJoinTask<?> && code.getClass().getClassLoader() == null) {
        StageFields stage = STAGES.get(code.getClass());
        if (stage.function() == null) {
          return new UnwrappedTask(code, future);
        }
        inner = stage.function().get(code);
        future = stage.future() == null ? null : stage.future().get(code);
      } else {
        return new UnwrappedTask(code, future);
      }
      code = inner == null ? CANCELLED : inner;
    }
  }

  /** After the run, returns what the code has thrown into its future. */
  @Nullable Throwable failure() {
    if (future instanceof FutureTask<?> futureTask) {
      return (int) STATE.getVolatile(futureTask) == EXCEPTIONAL
          ? (Throwable) OUTCOME.get(futureTask)
          : null;
    }
    return future instanceof CompletableFuture<?> stage
        ? FutureResults.thrownIn(FutureResults.of(stage))
        : null;
  }

  boolean isPeriodic() {
    return future instanceof RunnableScheduledFuture<?> timer && timer.isPeriodic();
  }
}
