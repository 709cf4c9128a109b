package dev.millrace.engine;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The supplied tasks that a {@link PoolStage} depends on: one task, or the junction of two origins.
 * A task is let go once it has ended, unless its failure may yet be collected.
 */
final class Origin {
  private final boolean isJunction;
  private volatile @Nullable Origin first;
  private volatile @Nullable Origin second;
  private volatile @Nullable SuppliedFuture<?> task;

  /** Set and then {@code second} is read, and the reverse in join(), so one sees the other. */
  private volatile boolean collected;

  /** Creates the origin of a task's own stage. */
  Origin(SuppliedFuture<?> task) {
    this.isJunction = false;
    this.task = task;
  }

  /** Creates a junction, whose other side may be known only later. */
  Origin(Origin first) {
    this.isJunction = true;
    this.first = first;
  }

  boolean isJunction() {
    return isJunction;
  }

  /** Makes a stage the other side of this junction, if it is one of ours, and returns it. */
  <S> S join(S stage) {
    if (stage instanceof PoolStage<?> ours) {
      second = ours.origin();
      if (collected) {
        ours.origin().markCollected();
      }
    }
    return stage;
  }

  @Nullable SuppliedFuture<?> task() {
    return task;
  }

  /** Lets go of everything, since its stage has ended and has no failure to be collected. */
  void forget() {
    task = null;
    first = null;
    second = null;
  }

  /** Returns the tasks of the given pool that have not ended. */
  List<SuppliedFuture<?>> unfinished(Engine engine) {
    return tasks(task -> task.engine == engine && !task.isDone());
  }

  /** Completes the stages of the tasks that have timed out, if no helper has yet. */
  void publishTimedOut() {
    tasks(SuppliedFuture::awaitsHelper).forEach(SuppliedFuture::publish);
  }

  private List<SuppliedFuture<?>> tasks(Predicate<SuppliedFuture<?>> wanted) {
    List<SuppliedFuture<?>> tasks = new ArrayList<>();
    Set<Origin> seen = new HashSet<>();
    for (Deque<Origin> open = new ArrayDeque<>(List.of(this)); !open.isEmpty(); ) {
      Origin origin = open.pop();
      SuppliedFuture<?> own = origin.task;
      if (seen.add(origin)) {
        origin.addSidesTo(open);
        if (own != null && wanted.test(own)) {
          tasks.add(own);
        }
      }
    }
    return tasks;
  }

  /** Notes that somebody has seen, or will see, a failure of any of the tasks. */
  void markCollected() {
    for (Deque<Origin> open = new ArrayDeque<>(List.of(this)); !open.isEmpty(); ) {
      Origin origin = open.pop();
      if (!origin.collected) {
        origin.collected = true;
        origin.addSidesTo(open);
        SuppliedFuture<?> own = origin.task;
        if (own != null) {
          own.markCollected();
        }
      }
    }
  }

  private void addSidesTo(Deque<Origin> open) {
    Origin other = second;
    if (other != null) {
      open.push(other);
    }
    Origin one = first;
    if (one != null) {
      open.push(one);
    }
  }
}
