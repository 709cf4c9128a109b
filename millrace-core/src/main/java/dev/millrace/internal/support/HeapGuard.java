package dev.millrace.internal.support;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Helps a thread to get through a time when the heap is full.
 *
 * <p>Code with no {@code new} in it can run out of memory too: the first run of a line may load a
 * class or link a call site. So a step that must happen is made idempotent, and is repeated in a
 * loop whose {@code catch} block calls {@link #pauseOrThrow}.
 *
 * <p>Each allocation that fails costs full collections, which stop the very thread that would free
 * memory. So of the threads that pause, one at a time probes the heap, and the rest sleep until it
 * has succeeded.
 */
public final class HeapGuard {
  private static final long SLICE_NANOS = 10_000_000;
  private static final long PROBE_INTERVAL_NANOS = 100_000_000;

  /** The heap may stay nearly full until the thread that pauses has got on with its work. */
  private static final long MAX_PAUSE_NANOS = 2_000_000_000;

  /** Far more than a report or a class initialiser allocates. */
  private static final int PROBE_BYTES = 64 * 1024;

  private static final int SUBSYSTEM_BYTES = 1024 * 1024;

  /** The JDK wraps an error that strikes while it links a call site. */
  private static final int MAX_WRAPPERS = 4;

  @SuppressWarnings("unused") // Written so that the compiler keeps the allocation.
  private static volatile byte @Nullable [] probe;

  /** 1 while a thread probes. That thread writes the two fields below. */
  private static final AtomicInteger PROBING = new AtomicInteger();

  private static volatile long nextProbeAt = System.nanoTime();
  private static volatile long lastSuccessAt = System.nanoTime();

  static {
    // Resolves the classes that are needed when there is no memory to resolve them with.
    isOutOfMemory(new Error());
    pause(0);
  }

  private HeapGuard() {}

  /** Returns whether a failure is an {@link OutOfMemoryError}, or the JDK's wrapper of one. */
  public static boolean isOutOfMemory(Throwable failure) {
    Throwable cause = failure;
    for (int i = 0; i < MAX_WRAPPERS && cause != null; i++) {
      if (cause instanceof OutOfMemoryError) {
        return true;
      }
      cause =
          cause instanceof InternalError || cause instanceof BootstrapMethodError
              ? cause.getCause()
              : null;
    }
    return false;
  }

  /** If the failure was for lack of memory, pauses and returns true: the caller may try again. */
  public static boolean pauseIfOutOfMemory(Throwable failure) {
    boolean outOfMemory = isOutOfMemory(failure);
    if (outOfMemory) {
      pause(SLICE_NANOS);
    }
    return outOfMemory;
  }

  /** As {@link #pauseIfOutOfMemory}, but rethrows any other error. */
  public static void pauseOrThrow(Error failure) {
    throwUnlessOutOfMemory(failure);
    pause(SLICE_NANOS);
  }

  /** For a step that can be left out when the heap is full. */
  public static void throwUnlessOutOfMemory(Error failure) {
    if (!isOutOfMemory(failure)) {
      throw failure;
    }
  }

  /** Throws {@link OutOfMemoryError} now, if steps that cannot be repeated are likely to. */
  public static void check() {
    probe = new byte[PROBE_BYTES];
    probe = null;
  }

  /**
   * Returns whether there is room for the first use of logging, JMX or the flight recorder. That
   * runs many static initializers of the JDK's, and one that fails stays broken for the whole JVM.
   */
  public static boolean hasRoomToStartSubsystem() {
    try {
      probe = new byte[SUBSYSTEM_BYTES];
      probe = null;
      return true;
    } catch (OutOfMemoryError full) {
      return false;
    }
  }

  /** Waits until {@link #check} passes, for two seconds at most. An interrupt stays set. */
  public static void awaitMemory() {
    try {
      check();
    } catch (OutOfMemoryError full) {
      pause(SLICE_NANOS);
    }
  }

  private static void pause(long sliceNanos) {
    boolean interrupted = false;
    long start = System.nanoTime();
    do {
      interrupted |= Thread.interrupted();
      LockSupport.parkNanos(sliceNanos);
      probeIfDue();
    } while (lastSuccessAt - start < 0 && System.nanoTime() - start < MAX_PAUSE_NANOS);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private static void probeIfDue() {
    if (System.nanoTime() - nextProbeAt >= 0 && PROBING.compareAndSet(0, 1)) {
      try {
        check();
        lastSuccessAt = System.nanoTime();
      } catch (OutOfMemoryError stillFull) {
        nextProbeAt = System.nanoTime() + PROBE_INTERVAL_NANOS;
      } finally {
        PROBING.set(0);
      }
    }
  }
}
