package dev.millrace.engine.future;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A future that a JDK priority queue can order, because it compares as its task does. */
@SuppressWarnings("ComparableType") // It may meet bare tasks.
public class ComparableFuture<V extends @Nullable Object> extends SubmittedFuture<V>
    implements Comparable<Object> {
  /** Kept after cancellation, since the queue may still have to compare this future. */
  private @Nullable Comparable<?> key;

  protected ComparableFuture(TaskOwner owner, Callable<V> task, @Nullable Comparable<?> key) {
    super(owner, task);
    this.key = key;
  }

  ComparableFuture(TaskOwner owner, Runnable task, V result, Comparable<?> key) {
    super(owner, task, result);
    this.key = key;
  }

  @Override
  public Outcome afterRun() {
    key = null; // A worker has taken it, so it is in no queue.
    return super.afterRun();
  }

  @Override
  @SuppressWarnings("unchecked") // A mismatch throws, as it would for the tasks.
  public int compareTo(Object other) {
    if (!(other instanceof ComparableFuture<?> future)) {
      return compareWithBare((Comparable<Object>) other);
    }
    Comparable<Object> mine = (Comparable<Object>) key;
    Object theirs = future.key;
    if (mine == null || theirs == null) {
      // Tasks that are not comparable go last. If they tied with all, there would be no order.
      return Boolean.compare(mine == null, theirs == null);
    }
    return mine.compareTo(theirs);
  }

  /**
   * Delegates the comparison to the bare task. A mismatch must throw now, during the offer: an
   * exception later, while the queue reorders its heap, would lose an element.
   */
  private int compareWithBare(Comparable<Object> task) {
    try {
      return -Integer.signum(task.compareTo(this));
    } catch (ClassCastException mismatch) {
      throw (ClassCastException)
          new ClassCastException(
                  owner().failures().traits.label()
                      + " cannot queue a future beside a "
                      + task.getClass().getName()
                      + ", which does not compare with futures. Use either submit or execute.")
              .initCause(mismatch);
    }
  }
}
