package dev.millrace.engine.sizing;

import dev.millrace.internal.support.HeapGuard;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Measures the CPU use of one pool's threads through {@code ThreadMXBean}. Not thread-safe. */
public final class CpuMeter {
  /** The time constant of the moving average of CPU use. */
  private static final double RECENT_NANOS = 100e6;

  /** A CPU-bound thread gets more than this share of a CPU at any size that self-sizing allows. */
  private static final double COMPUTING_SHARE = 0.1;

  /** Opened on first use, so that a pool that is never seen busy loads no management classes. */
  private static volatile @Nullable ThreadMXBean cachedBean;

  /** Set in a runtime image without java.management, or if a security manager forbids it. */
  private static volatile boolean unavailable;

  /** A thread's total CPU time, and exponentially decaying sums of its CPU and elapsed time. */
  private record Clock(long nanos, double recentlyUsed, double recentlyElapsed) {
    Clock advanced(long used, long elapsed) {
      double kept = Math.exp((double) -elapsed / RECENT_NANOS);
      return new Clock(
          nanos + used,
          kept * recentlyUsed + (double) used,
          kept * recentlyElapsed + (double) elapsed);
    }

    double share() {
      return recentlyUsed / Math.max(recentlyElapsed, 1);
    }
  }

  /** Keyed by thread id, so that no thread is kept reachable. */
  private Map<Long, Clock> clocks = Map.of();

  private final Clock zeroClock = new Clock(0, 0, 0);
  private Clock all = zeroClock;
  private long readAt = System.nanoTime();
  private boolean noClocks;

  /** Returns null if the bean is unavailable, or the heap is too full to load it now. */
  private static @Nullable ThreadMXBean threadBean() {
    if (cachedBean == null && !unavailable && HeapGuard.hasRoomToStartSubsystem()) {
      try {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        threads.getThreadInfo(Thread.currentThread().getId());
        cachedBean = threads;
      } catch (LinkageError | SecurityException missing) {
        unavailable = true;
      }
    }
    return cachedBean;
  }

  /**
   * Returns whether a thread is running or ready to run. A RUNNABLE thread in native code probably
   * waits for a socket, so it counts only if the CPUs are busy and it has recently used CPU time.
   */
  public boolean isComputing(@Nullable Thread thread, boolean cpusBusy) {
    ThreadMXBean threads = threadBean();
    if (threads == null || thread == null || thread.getState() != Thread.State.RUNNABLE) {
      return false;
    }
    // Null for a virtual thread, which parks when it waits for a socket.
    ThreadInfo info = threads.getThreadInfo(thread.getId());
    return info == null
        || !info.isInNative()
        || (cpusBusy && clocks.getOrDefault(thread.getId(), zeroClock).share() > COMPUTING_SHARE);
  }

  /** Returns how many CPUs the workers have lately kept busy. */
  double recentCpus() {
    return all.share();
  }

  /** Returns the CPU time that the workers have used since the last call. */
  public long nanosSinceLast(List<Thread> workers, long now) {
    ThreadMXBean threads = threadBean();
    if (threads == null
        || !threads.isThreadCpuTimeSupported()
        || !threads.isThreadCpuTimeEnabled()) {
      noClocks = true;
      return 0;
    }
    Map<Long, Clock> clocksNow = new HashMap<>();
    long used = 0;
    noClocks = false;
    for (Thread thread : workers) {
      if (thread.isAlive()) {
        long nanos = threads.getThreadCpuTime(thread.getId());
        noClocks |= nanos < 0;
        Clock before = clocks.getOrDefault(thread.getId(), zeroClock);
        long moved = Math.max(nanos - before.nanos(), 0);
        used += moved;
        clocksNow.put(thread.getId(), before.advanced(moved, now - readAt));
      }
    }
    clocks = clocksNow;
    all = all.advanced(used, now - readAt);
    readAt = now;
    noClocks &= used == 0;
    return used;
  }

  /** Returns whether the last reading found no CPU clocks, as with virtual threads. */
  public boolean lacksClocks() {
    return noClocks;
  }
}
