package dev.millrace.engine;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads, from the outside, how much one pool's threads compute. Not thread-safe. */
final class CpuMeter {
  /** Long enough for a thread that wants a CPU to have had one, however many others want it too. */
  private static final long LATELY_NANOS = TimeUnit.MILLISECONDS.toNanos(75);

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

  /** A thread's CPU time, and the {@code nanoTime} at which that was first read. */
  private record Clock(long nanos, long movedAt) {}

  /** By thread id, so that no thread is held. */
  private Map<Long, Clock> clocks = Map.of();

  private boolean blind;

  /**
   * Returns, for each thread, whether it has a CPU or wants one. One in native code is RUNNABLE but
   * most likely waits for a socket, unless the CPUs are busy and its clock has moved lately.
   */
  boolean[] areComputing(@Nullable Thread[] busy, boolean cpusBusy, long now) {
    boolean[] computing = new boolean[busy.length];
    long[] ids = new long[busy.length];
    int runnable = 0;
    for (int i = 0; i < busy.length; i++) {
      Thread thread = busy[i];
      if (thread != null && thread.getState() == Thread.State.RUNNABLE) {
        computing[i] = true;
        ids[runnable++] = thread.getId();
      }
    }
    ThreadMXBean threads = Jvm.THREADS;
    if (threads == null || runnable == 0) {
      return new boolean[busy.length];
    }
    ThreadInfo[] infos = threads.getThreadInfo(Arrays.copyOf(ids, runnable));
    for (int i = 0, next = 0; i < busy.length; i++) {
      ThreadInfo info = computing[i] ? infos[next++] : null; // A virtual thread parks to read.
      if (info != null && info.isInNative()) {
        Clock clock = clocks.get(info.getThreadId());
        computing[i] = cpusBusy && clock != null && now - clock.movedAt() < LATELY_NANOS;
      }
    }
    return computing;
  }

  /** Returns the CPU time that the workers have used since the last call. */
  long nanosSinceLast(Roster roster, long now) {
    ThreadMXBean threads = Jvm.THREADS;
    if (threads == null || !Jvm.hasClocks()) {
      blind = true;
      return 0;
    }
    Map<Long, Clock> clocksNow = new HashMap<>();
    long used = 0;
    blind = false;
    for (Roster.Seat seat : roster.seats()) {
      Worker worker = seat.worker();
      Thread thread = worker == null ? null : worker.thread.get();
      if (thread != null && thread.isAlive()) {
        long nanos = threads.getThreadCpuTime(thread.getId());
        blind |= nanos < 0;
        Clock before = clocks.get(thread.getId());
        long moved = Math.max(nanos - (before == null ? 0 : before.nanos()), 0);
        used += moved;
        clocksNow.put(
            thread.getId(),
            before != null && moved == 0 ? before : new Clock(Math.max(nanos, 0), now));
      }
    }
    clocks = clocksNow;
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
