package dev.millrace.monitoring;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.PoolExtension;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;

/** The pools that differ in how they time a task. Each has one thread. */
enum Kind {
  BUILDER(() -> MillraceExecutor.builder(uniqueName()).threads(1).queueCapacity(1 << 20).build()),
  BY_PRIORITY(
      () ->
          MillraceExecutor.builder(uniqueName())
              .threads(1)
              .queueCapacity(1 << 20)
              .byPriority()
              .build()),
  WORK_QUEUE(() -> new MillraceExecutor(1, 1, 0, SECONDS, new WorkQueue<>(1 << 20))),
  JDK_QUEUE(() -> new MillraceExecutor(1, 1, 0, SECONDS, new LinkedBlockingQueue<>())),
  SCHEDULER(() -> Pools.scheduled(uniqueName(), 1));

  @SuppressWarnings("ImmutableEnumChecker") // It has no state.
  private final Supplier<ManagedPool> factory;

  Kind(Supplier<ManagedPool> factory) {
    this.factory = factory;
  }

  ManagedPool open(PoolExtension pools) {
    return pools.manage(factory.get());
  }
}
