package dev.millrace.engine;

import org.jspecify.annotations.Nullable;

/** What the stage of one {@code supply} call shares with every stage derived from it. */
final class StageChain {
  final Engine engine;

  /** Cleared once the first stage has its outcome, so that no later stage keeps that reachable. */
  volatile @Nullable SuppliedFuture<?> task;

  /** Set once a stage of another chain depends on one of these, and so can show its failure. */
  volatile boolean feedsAnother;

  StageChain(SuppliedFuture<?> task) {
    this.engine = task.engine;
    this.task = task;
  }
}
