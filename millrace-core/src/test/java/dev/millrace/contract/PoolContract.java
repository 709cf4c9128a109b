package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.HOURS;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.AbortPolicy;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a subclass's tests of {@code ThreadPoolExecutor}'s contract on each {@link Rig}. */
@ParameterizedClass
@EnumSource(Rig.class)
abstract class PoolContract extends PoolFixture {
  @Parameter Rig rig;

  ThreadPoolExecutor pool(int core, int max, int capacity) {
    return pool(core, max, rig.queue(capacity));
  }

  ThreadPoolExecutor pool(int core, int max, BlockingQueue<Runnable> queue) {
    return pools.manage(rig.pool(core, max, 1, HOURS, queue, factory, new AbortPolicy()));
  }

  /** Returns a pool of one thread whose class has the given body. */
  ThreadPoolExecutor subclass(int capacity, Overrides body) {
    return pools.manage(Overrides.subclass(rig, capacity, factory, body));
  }

  /** Returns a pool whose only worker is held at the gate. */
  ThreadPoolExecutor busyPool(int capacity) {
    return occupy(pool(1, 1, capacity), 1);
  }
}
