package dev.millrace;

import dev.millrace.policy.Overload;

/**
 * Bounded replacements for the factories of {@link java.util.concurrent.Executors}.
 *
 * <pre>{@code
 * try (MillraceExecutor pool = Pools.fixed("reports", 4)) {
 *   pool.execute(() -> System.out.println(Thread.currentThread().getName()));
 * }
 * }</pre>
 *
 * <p>The JDK's pools never refuse a task, so these {@linkplain Overload#block() make a submitter
 * wait} when they are full. The scheduler rejects the task instead. Only {@link #forIo} sizes
 * itself. For other options, use {@link MillraceExecutor#builder}, which also gives the rules for a
 * name.
 */
public final class Pools {
  private Pools() {}

  /**
   * Creates a pool of a fixed size, with a queue of 10,000.
   *
   * @param name appears in thread names, messages and metrics
   * @param threads 1 or more; they start as they are needed
   * @return a new pool
   * @throws IllegalArgumentException if the name is not valid or {@code threads} is less than 1
   */
  public static MillraceExecutor fixed(String name, int threads) {
    return blocking(name).threads(threads).build();
  }

  /**
   * Creates a pool that runs one task at a time, in order, with a queue of 10,000. No setting can
   * give it a second thread. If it becomes unreachable it is shut down, so its thread ends after
   * the tasks that it has.
   *
   * @param name appears in thread names, messages and metrics
   * @return a new pool
   * @throws IllegalArgumentException if the name is not valid
   */
  public static MillraceExecutor single(String name) {
    return blocking(name).single().build();
  }

  /**
   * Creates a pool with no queue, whose threads start on demand and end after 60 idle seconds.
   *
   * @param name appears in thread names, messages and metrics
   * @param maxThreads 1 or more; when that many are busy, a submitter waits
   * @return a new pool
   * @throws IllegalArgumentException if the name is not valid or {@code maxThreads} is less than 1
   */
  public static MillraceExecutor cached(String name, int maxThreads) {
    return blocking(name).threads(0, maxThreads).queueCapacity(0).build();
  }

  /**
   * Creates a {@link #fixed} pool for work that computes, with one thread more than there are CPUs.
   *
   * @param name appears in thread names, messages and metrics
   * @return a new pool
   * @throws IllegalArgumentException if the name is not valid
   */
  public static MillraceExecutor forCpu(String name) {
    return fixed(name, cpus() + 1);
  }

  /**
   * Creates a pool for work that waits, with a queue of 10,000. It sizes itself between 1 and 256
   * threads, and at first allows two for each CPU.
   *
   * @param name appears in thread names, messages and metrics
   * @return a new pool
   * @throws IllegalArgumentException if the name is not valid
   */
  public static MillraceExecutor forIo(String name) {
    return blocking(name).startingAt(2).build();
  }

  /**
   * Creates a scheduler of a fixed size, which holds up to 1,000,000 timers.
   *
   * @param name appears in thread names, messages and metrics
   * @param threads 1 or more; they start as they are needed
   * @return a new scheduler
   * @throws IllegalArgumentException if the name is not valid or {@code threads} is less than 1
   */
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
