package dev.millrace;

import dev.millrace.policy.Overload;

/**
 * Bounded replacements for the factories of {@link java.util.concurrent.Executors}.
 *
 * <p>Those never refuse a task, so these pools make a submitter wait when they are full. The
 * scheduler refuses instead.
 */
public final class Pools {
  private Pools() {}

  /** Returns a pool of a fixed size, with a queue of 10,000. */
  public static MillraceExecutor fixed(String name, int threads) {
    return blocking(name).threads(threads).build();
  }

  /**
   * Returns a pool that runs one task at a time, in order. No setting can give it a second thread.
   * If it becomes unreachable it is shut down, so its thread ends after the tasks that it has.
   */
  public static MillraceExecutor single(String name) {
    return blocking(name).single().build();
  }

  /** Returns a pool with no queue, whose threads start on demand and end after 60 s of idling. */
  public static MillraceExecutor cached(String name, int maxThreads) {
    return blocking(name).threads(0, maxThreads).queueCapacity(0).build();
  }

  /** Returns a pool for work that computes: one thread more than there are CPUs. */
  public static MillraceExecutor forCpu(String name) {
    return fixed(name, cpus() + 1);
  }

  /**
   * Returns a pool for work that waits. It sizes itself up to 256, from two threads for each CPU.
   */
  public static MillraceExecutor forIo(String name) {
    return blocking(name).startingAt(2).build();
  }

  /** Returns a scheduler of a fixed size, which holds up to 1,000,000 timers. */
  public static MillraceScheduler scheduled(String name, int threads) {
    return MillraceScheduler.builder(name).threads(threads).build();
  }

  private static ExecutorBuilder blocking(String name) {
    return MillraceExecutor.builder(name).whenFull(Overload.block());
  }

  private static int cpus() {
    return Runtime.getRuntime().availableProcessors();
  }
}
