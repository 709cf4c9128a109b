package dev.millrace.lanes;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Growth;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.VirtualThreads;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;

/** The pools that can have lanes, each with four threads at most. */
enum PoolKind {
  FIXED(() -> builder().threads(4).build()),
  SELF_SIZING(() -> builder().autoSize(1, 4).build()),
  QUEUE_FIRST(() -> builder().threads(4, 4).growth(Growth.QUEUE_FIRST).build()),
  BY_PRIORITY(() -> builder().threads(4).byPriority().build()),
  VIRTUAL(() -> VirtualThreads.assumed(builder()).threads(4).build()),
  ON_A_WORK_QUEUE(() -> on(new WorkQueue<>(10_000))),
  ON_A_LINKED_QUEUE(() -> on(new LinkedBlockingQueue<>())),
  ON_AN_ARRAY_QUEUE(() -> on(new ArrayBlockingQueue<>(10_000)));

  @SuppressWarnings("ImmutableEnumChecker") // It has no state.
  private final Supplier<MillraceExecutor> factory;

  PoolKind(Supplier<MillraceExecutor> factory) {
    this.factory = factory;
  }

  MillraceExecutor make() {
    return factory.get();
  }

  private static ExecutorBuilder builder() {
    return MillraceExecutor.builder(uniqueName());
  }

  private static MillraceExecutor on(BlockingQueue<Runnable> queue) {
    return new MillraceExecutor(4, 4, 1, SECONDS, queue);
  }
}
