package dev.millrace.engine.sizing;

import dev.millrace.engine.worker.Worker;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.engine.worker.WorkerStats;
import dev.millrace.internal.support.HeapGuard;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads, from the outside, how much one pool's threads compute. Not thread-safe. */
final class CpuMeter {
  /** The time constant of a thread's recent share of a CPU. */
  private static final double RECENT_NANOS = 100e6;

  /** Among as many computing threads as a self-sizing pool allows, each gets more than this. */
  private static final double COMPUTING_SHARE = 0.1;

  /** Opened on first use, so that a pool that is never seen busy loads no management classes. */
  private static volatile @Nullable ThreadMXBean opened;

  /** Set in a runtime image without java.management, or if a security manager forbids it. */
  private static volatile boolean unavailable;

  /** A thread's CPU time, and moving sums of that and of the time in which it was used. */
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

  /** By thread id, so that no thread is held. */
  private Map<Long, Clock> clocks = Map.of();

  private final Clock unread = new Clock(0, 0, 0);
  private Clock all = unread;
  private long readAt = System.nanoTime();
  private boolean noClocks;

  /** Returns null if there is none, or no memory to open it yet. */
  private static @Nullable ThreadMXBean threadBean() {
    if (opened == null && !unavailable && HeapGuard.hasRoomToStartSubsystem()) {
      try {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        threads.getThreadInfo(Thread.currentThread().getId());
        opened = threads;
      } catch (LinkageError | SecurityException missing) {
        unavailable = true;
      }
    }
    return opened;
  }

  /**
   * Returns whether a thread has a CPU or wants one. One in native code is RUNNABLE but most likely
   * waits for a socket, unless the CPUs are busy and it has had its share of them.
   */
  boolean isComputing(@Nullable Thread thread, boolean cpusBusy) {
    ThreadMXBean threads = threadBean();
    if (threads == null || thread == null || thread.getState() != Thread.State.RUNNABLE) {
      return false;
    }
    // Null for a virtual thread, which parks when it waits for a socket.
    ThreadInfo info = threads.getThreadInfo(thread.getId());
    return info == null
        || !info.isInNative()
        || (cpusBusy && clocks.getOrDefault(thread.getId(), unread).share() > COMPUTING_SHARE);
  }

  /** Returns how many CPUs the workers have lately kept busy. */
  double recentCpus() {
    return all.share();
  }

  /** Returns the CPU time that the workers have used since the last call. */
  long nanosSinceLast(WorkerRegistry registry, long now) {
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
    for (WorkerStats stats : registry.allStats()) {
      Worker worker = stats.worker();
      Thread thread = worker == null ? null : worker.thread.get();
      if (thread != null && thread.isAlive()) {
        long nanos = threads.getThreadCpuTime(thread.getId());
        noClocks |= nanos < 0;
        Clock before = clocks.getOrDefault(thread.getId(), unread);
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

  /**
   * Returns whether the workers were last found to have no CPU clock, as virtual threads do not.
   */
  boolean lacksClocks() {
    return noClocks;
  }
}
