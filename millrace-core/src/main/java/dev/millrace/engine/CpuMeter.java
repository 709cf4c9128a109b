package dev.millrace.engine;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads, from the outside, how much one pool's threads compute. Not thread-safe. */
final class CpuMeter {
  /** A holder, so that a pool that is never seen busy does not load the management classes. */
  private static final class Jvm {
    /** Null in a runtime image without java.management, or if a security manager forbids it. */
    static final @Nullable ThreadMXBean THREADS = open();

    private static @Nullable ThreadMXBean open() {
      try {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        threads.getThreadInfo(Thread.currentThread().getId());
        return threads;
      } catch (LinkageError | SecurityException unavailable) {
        return null;
      }
    }

    static boolean hasClocks() {
      return THREADS != null
          && THREADS.isThreadCpuTimeSupported()
          && THREADS.isThreadCpuTimeEnabled();
    }
  }

  /** By thread id, so that no thread is held. */
  private Map<Long, Long> nanosBefore = Map.of();

  private boolean blind;

  /** Returns whether a thread has a CPU or wants one. One that reads a socket is RUNNABLE too. */
  static boolean isComputing(Thread thread) {
    ThreadMXBean threads = Jvm.THREADS;
    if (threads == null || thread.getState() != Thread.State.RUNNABLE) {
      return false;
    }
    ThreadInfo info = threads.getThreadInfo(thread.getId());
    return info == null || !info.isInNative(); // A virtual thread has none, and parks to read.
  }

  /** Returns the CPU time that the workers have used since the last call. */
  long nanosSinceLast(Roster roster) {
    ThreadMXBean threads = Jvm.THREADS;
    if (threads == null || !Jvm.hasClocks()) {
      blind = true;
      return 0;
    }
    Map<Long, Long> nanosNow = new HashMap<>();
    blind = false;
    roster.forEach(
        worker -> {
          Thread thread = worker.thread.get();
          if (thread != null && thread.isAlive()) {
            long nanos = threads.getThreadCpuTime(thread.getId());
            blind |= nanos < 0;
            nanosNow.put(thread.getId(), Math.max(nanos, 0));
          }
        });
    long used = 0;
    for (Map.Entry<Long, Long> thread : nanosNow.entrySet()) {
      used += Math.max(thread.getValue() - nanosBefore.getOrDefault(thread.getKey(), 0L), 0);
    }
    nanosBefore = nanosNow;
    blind &= used == 0;
    return used;
  }

  /**
   * Returns whether the workers were last found to have no CPU clock, as virtual threads do not.
   */
  boolean isBlind() {
    return blind;
  }
}
