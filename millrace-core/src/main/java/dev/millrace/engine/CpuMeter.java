package dev.millrace.engine;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.Map;

/** Reads, from the outside, how much one pool's threads compute. Not thread-safe. */
final class CpuMeter {
  /** A holder, so that a pool that is never seen busy does not load the management classes. */
  private static final class Jvm {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static boolean hasClocks() {
      return THREADS.isThreadCpuTimeSupported() && THREADS.isThreadCpuTimeEnabled();
    }
  }

  /** By thread id, so that no thread is held. */
  private Map<Long, Long> nanosBefore = Map.of();

  private boolean sawVirtual;

  /** Returns whether a thread has a CPU or wants one. One that reads a socket is RUNNABLE too. */
  static boolean isComputing(Thread thread) {
    if (thread.getState() != Thread.State.RUNNABLE) {
      return false;
    }
    ThreadInfo info = Jvm.THREADS.getThreadInfo(thread.getId());
    return info == null || !info.isInNative(); // A virtual thread has none, and parks to read.
  }

  /** Returns the CPU time that the workers have used since the last call. */
  long nanosSinceLast(Roster roster) {
    if (!Jvm.hasClocks()) {
      return 0;
    }
    Map<Long, Long> nanosNow = new HashMap<>();
    sawVirtual = false;
    roster.forEach(
        worker -> {
          Thread thread = worker.thread();
          if (thread != null && thread.isAlive()) {
            long nanos = Jvm.THREADS.getThreadCpuTime(thread.getId());
            sawVirtual |= nanos < 0;
            nanosNow.put(thread.getId(), Math.max(nanos, 0));
          }
        });
    long used = 0;
    for (Map.Entry<Long, Long> thread : nanosNow.entrySet()) {
      used += Math.max(thread.getValue() - nanosBefore.getOrDefault(thread.getKey(), 0L), 0);
    }
    nanosBefore = nanosNow;
    sawVirtual &= used == 0;
    return used;
  }

  /** Returns whether the workers were last found to be virtual threads, which have no CPU clock. */
  boolean isBlind() {
    return sawVirtual;
  }
}
