package dev.millrace.engine.helper;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * Initializes classes and links call sites ahead of their first use.
 *
 * <p>Both take heap and much stack. A class whose initializer fails stays broken until the JVM
 * exits, and a call site that fails to link can abort a step that looks as if it cannot fail. A
 * switch over an enum has a hidden class of its own, which {@link Class#getNestMembers} lists.
 */
public final class Preload {
  private static final Set<Class<?>> INITIALIZED = ConcurrentHashMap.newKeySet();
  private static volatile boolean wakingLinked;

  private Preload() {}

  /** Initializes classes on this thread. The caller has checked the heap and the stack. */
  public static void initialize(Class<?>... types) {
    for (Class<?> type : types) {
      try {
        Class.forName(type.getName(), true, type.getClassLoader());
      } catch (ClassNotFoundException e) {
        throw new AssertionError("A loaded class was not found", e);
      }
    }
  }

  /** Initializes what this package needs on a full heap. */
  public static void helpers() {
    initialize(Housekeeper.class);
    JvmExit.isUnderWay(); // Initializes the JDK's list of hooks, which a first failure needs.
    // The JDK's I/O needs this class, which a thread may first initialize as it ends.
    initializeIfPresent("jdk.internal.misc.TerminatingThreadLocal");
  }

  /** Initializes classes inside the JDK. A name that this runtime lacks or hides is skipped. */
  public static void initializeIfPresent(String... names) {
    for (String name : names) {
      try {
        Class.forName(name, true, null);
      } catch (ClassNotFoundException | SecurityException otherRuntime) {
        // Then it needs no such class.
      }
    }
  }

  /** Initializes classes that not every pool needs, on another thread if the stack is short. */
  public static void beforeFirstUse(Class<?>... types) {
    if (!INITIALIZED.contains(types[0])) {
      HeapGuard.check();
      if (StackGuard.hasRoomToStartSubsystem()) {
        initialize(types);
      } else {
        initializeOnFreshStack(types);
      }
      INITIALIZED.add(types[0]);
    }
  }

  private static void initializeOnFreshStack(Class<?>... types) {
    StackGuard.checkForSlowPath();
    Thread thread = CleanThreadFactory.helper("millrace-loader", () -> initialize(types));
    thread.start();
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Links the code by which a {@link FutureTask} wakes its waiters, using a second thread as the
   * waiter. If linking failed on a full heap, a completed future's waiters would never wake.
   */
  public static void beforeWaiting() {
    if (wakingLinked) {
      return;
    }
    StackGuard.checkForSlowPath();
    Rehearsal future = new Rehearsal();
    Thread waiter = CleanThreadFactory.helper("millrace-loader", future);
    try {
      waiter.start();
    } catch (OutOfMemoryError noThread) {
      return; // The caller can wait all the same.
    }
    while (waiter.isAlive() && waiter.getState() != Thread.State.WAITING) {
      Thread.yield();
    }
    future.complete();
    wakingLinked = true;
  }

  /** A future for which the thread that runs it waits. */
  private static final class Rehearsal extends FutureTask<Boolean> {
    Rehearsal() {
      super(Thread.currentThread(), true); // Any Runnable will do, since it is never run.
    }

    @Override
    public void run() {
      try {
        get();
      } catch (InterruptedException | ExecutionException | Error unused) {
        // The thread has nothing else to do.
      }
    }

    void complete() {
      set(true);
    }
  }
}
