package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.drain;
import static dev.millrace.testing.PoolExtension.uniqueName;

import dev.millrace.MillraceScheduler;
import dev.millrace.SchedulerBuilder;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.PoolExtension;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The base of the tests that move a builder scheduler's clock by hand. */
abstract class Clocked {
  @RegisterExtension final PoolExtension pools = new PoolExtension();
  final String name = uniqueName();
  final AtomicLong clock = new AtomicLong();
  final AtomicInteger runs = new AtomicInteger();
  final List<TaskFailure> failures = new CopyOnWriteArrayList<>();

  /** Returns a builder of a scheduler with one thread, on this test's clock. */
  SchedulerBuilder builder() {
    return MillraceScheduler.builder(name).threads(1).clock(clock::get);
  }

  MillraceScheduler build(SchedulerBuilder builder) {
    return pools.manage(builder.build());
  }

  /** Moves the clock, and returns when all that fell due has run. */
  void advance(MillraceScheduler scheduler, long amount, TimeUnit unit) throws Exception {
    drain(scheduler);
    clock.addAndGet(unit.toNanos(amount));
    drain(scheduler);
  }
}
