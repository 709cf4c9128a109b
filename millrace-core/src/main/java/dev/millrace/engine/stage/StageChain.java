package dev.millrace.engine.stage;

import dev.millrace.engine.report.FailureIndex;
import org.jspecify.annotations.Nullable;

/** What the stage of one {@code supply} call shares with every stage derived from it. */
final class StageChain implements FailureIndex.Origin {
  final Stages stages;

  /** Cleared once the first stage has its outcome, so that no later stage keeps that reachable. */
  volatile @Nullable SuppliedFuture<?> task;

  /** Set once a stage of another chain depends on one of these, and so can show its failure. */
  volatile boolean feedsAnother;

  StageChain(Stages stages, SuppliedFuture<?> task) {
    this.stages = stages;
    this.task = task;
  }

  @Override
  public boolean canShowIn(FailureIndex.Origin reader) {
    return reader == this || feedsAnother;
  }

}
