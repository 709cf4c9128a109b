package dev.millrace.bench.measure;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;

/**
 * Adds up what the process's Java threads use from one moment on.
 *
 * <p>The process's own CPU counter moves in steps of 10 ms on Linux, which is more than a light
 * load uses in an iteration, and it includes the JIT compiler. The threads' counters are exact. A
 * thread that ends before the reading takes its share with it.
 */
public final class ThreadUsage {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private final LongUnaryOperator counter;
  private final Set<Long> ignored;
  private final Map<Long, Long> atStart = new HashMap<>();

  private ThreadUsage(LongUnaryOperator counter, Set<Long> ignored) {
    this.counter = counter;
    this.ignored = ignored;
    for (long thread : THREADS.getAllThreadIds()) {
      atStart.put(thread, counter.applyAsLong(thread));
    }
  }

  /** Starts counting the CPU time of all threads but the given ones. */
  public static ThreadUsage cpuNanos(Set<Long> ignored) {
    return new ThreadUsage(THREADS::getThreadCpuTime, ignored);
  }

  /** Starts counting the bytes that all threads allocate. */
  public static ThreadUsage allocatedBytes() {
    return new ThreadUsage(THREADS::getThreadAllocatedBytes, Set.of());
  }

  /** Returns the ids of the threads that are alive now. */
  public static Set<Long> liveThreads() {
    return Arrays.stream(THREADS.getAllThreadIds()).boxed().collect(Collectors.toSet());
  }

  /** Returns the use since the start. */
  public long read() {
    long total = 0;
    for (long thread : THREADS.getAllThreadIds()) {
      if (!ignored.contains(thread)) {
        // The counter of a thread that has just ended reads -1.
        total += Math.max(0, counter.applyAsLong(thread) - atStart.getOrDefault(thread, 0L));
      }
    }
    return total;
  }
}
