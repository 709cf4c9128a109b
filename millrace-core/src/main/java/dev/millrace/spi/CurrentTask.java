package dev.millrace.spi;

import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.TaskKind.KindName;
import dev.millrace.engine.report.TaskLabels;
import dev.millrace.engine.report.TaskNotes;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.worker.RunningTaskAccess;
import dev.millrace.policy.ContextPropagator.Scope;
import dev.millrace.policy.ContextPropagator.Snapshot;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tells a pool what wrappers hide from it about the task that the calling thread is submitting or
 * running. The caller need not know the pool, and if there is none, nothing happens. Each scope
 * must be closed by the thread that opened it, and on a worker ends with the task at the latest. A
 * task that a full pool runs in its caller is not the running task of any pool.
 *
 * <pre>{@code
 * void submitBilling(Executor anyExecutor, Runnable task) {
 *   try (var scope = CurrentTask.submitAs("Orders.bill", null)) {
 *     anyExecutor.execute(task);
 *   }
 * }
 * }</pre>
 *
 * <p>A task's <em>kind</em> is the name under which a pool counts it, and must come from a small
 * set. A pool has up to 128 {@linkplain dev.millrace.stats.KindStats kinds}, and takes all further
 * ones as one, {@code (other)}.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class CurrentTask {
  /** Saves a look-up. A thread that misses the write only repeats it. */
  private static boolean prepared;

  private CurrentTask() {}

  /**
   * Names the kind of the tasks that this thread gives to any pool within the scope, through
   * whatever wrappers. Failures and running tasks show a {@link dev.millrace.task.Named} whose
   * {@code toString} is that name. The name stays with the object that reached the pool until all
   * its submissions have run, so a task that submits itself again keeps it. An object that is
   * submitted again before then has the latest name, and no log context if they differ.
   *
   * @param kind such as {@code Orders.bill}; null suspends an outer scope, for code that it runs
   *     but is not about
   * @param logContext installed while the pool logs a failure of such a task; it must not refer to
   *     the task
   * @return a scope, which this thread must close
   * @throws IllegalArgumentException if the name is blank
   */
  public static Scope submitAs(@Nullable String kind, @Nullable Snapshot logContext) {
    prepare();
    return TaskLabels.openFor(kind == null ? null : nameOf(kind), logContext);
  }

  /**
   * Says that what this thread submits within the scope is a wrapper of the given task. The pool
   * finds the kind from that task, and shows it in place of the wrapper. Within another scope, it
   * does nothing.
   *
   * @param task the {@code Runnable} or {@code Callable} that the wrapper holds
   * @param logContext as for {@link #submitAs}
   * @return a scope, which this thread must close
   */
  public static Scope submitFor(Object task, @Nullable Snapshot logContext) {
    Objects.requireNonNull(task, "task");
    prepare();
    return TaskLabels.openForWrapperOf(
        task instanceof PoolFuture<?> future ? future.task() : task, logContext);
  }

  /**
   * Gives the running task a kind until the scope is closed or the task ends. Its outcome and its
   * time count for the last kind that it entered. Within another such scope, it does nothing.
   *
   * <p>What a scheduler's task schedules there after the scope is taken for its next run, and is of
   * the same kind.
   *
   * @param kind such as {@code GET /orders}
   * @return a scope, which this thread must close
   * @throws IllegalArgumentException if the name is blank
   */
  public static Scope enter(String kind) {
    prepare();
    return RunningTaskAccess.enter(nameOf(kind));
  }

  /**
   * Counts the running task as rejected if it returns normally: the framework has turned its work
   * away, because its kind holds too many threads. The kind that it entered last shows as
   * {@linkplain dev.millrace.stats.KindStats#heldBack held back} for a second, and the task's time
   * is not counted. The pool logs nothing.
   */
  public static void rejected() {
    prepare();
    RunningTaskAccess.rejected();
  }

  /**
   * Counts the running task as failed even if it returns normally. Observers and the failure
   * listener are then called with it when it ends, and the pool does not log it. If the task goes
   * on to throw, times out or is cancelled, that alone counts. So does the first of several calls.
   *
   * @param failure what the framework has caught
   */
  public static void failed(Throwable failure) {
    prepare();
    RunningTaskAccess.failed(Objects.requireNonNull(failure, "failure"), false);
  }

  /**
   * As {@link #failed}, for a failure that the framework logs or gives to a handler. The pool does
   * not log it even if the task throws it again.
   *
   * @param failure what the framework has caught
   */
  public static void failedAndLogged(Throwable failure) {
    prepare();
    RunningTaskAccess.failed(Objects.requireNonNull(failure, "failure"), true);
  }

  private static void prepare() {
    if (!prepared) {
      Preload.beforeFirstUse(TaskLabels.class, TaskNotes.class, RunningTaskAccess.class);
      prepared = true;
    }
  }

  private static KindName nameOf(String kind) {
    if (kind.isBlank()) {
      throw new IllegalArgumentException("A kind's name must not be blank");
    }
    return new KindName(kind);
  }
}
