package dev.millrace.engine;

import dev.millrace.internal.queue.HandlerCall;
import dev.millrace.internal.sizing.Decision;
import dev.millrace.internal.sizing.Tasks;
import dev.millrace.internal.sizing.Window;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.stats.TaskFailure;
import dev.millrace.task.TaskFuture;
import java.time.Clock;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Initialises classes and links call sites when the first pool is made, and not on first use.
 *
 * <p>Both take heap and much stack. A class whose initialiser fails stays broken until the JVM
 * exits, and a call site that fails to link can cut a step short that looks as if it could not
 * fail. A class is listed here if its initialiser does more work than loading it does.
 */
final class Preload implements Runnable {
  private static final Set<Class<?>> INITIALISED = ConcurrentHashMap.newKeySet();

  private static volatile boolean done;

  private static volatile boolean wakingLinked;

  private boolean hasRun;

  private Preload() {}

  /** Does the work, unless it has been done. If it throws, the next pool tries again. */
  static void once() {
    if (done) {
      return;
    }
    StackGuard.checkForPoolChange();
    HeapGuard.check();
    initialise(
        Housekeeper.class,
        Worker.class,
        WorkerThread.class,
        PoolFuture.class,
        TimedTask.class,
        PeriodicTask.class,
        Child.class,
        Parent.class,
        Wait.class,
        Crew.Start.class,
        HandlerCall.class,
        JvmExit.class,
        TaskFailure.Kind.class,
        Thread.State.class,
        AgentContext.class,
        FlightEvents.class,
        ThreadLocalRandom.class);
    TimerQueue.preload();
    linkWhatRunsATask(new Preload());
    done = true;
  }

  /** Initialises what sampling a pool needs. Throws without a try if that is likely to fail. */
  static void beforeSampling() {
    StackGuard.checkForSlowPath();
    HeapGuard.check();
    initialise(Window.class, Tasks.class, Decision.Cause.class, Instant.class, Clock.class);
    var unused = Long.valueOf(0); // The JDK fills its cache of boxes on first use.
  }

  /**
   * Links the code by which a {@link FutureTask} wakes its waiters. If that failed with a full
   * heap, the future would be done and they would sleep for ever. It takes a second thread.
   */
  static void beforeWaiting() {
    if (wakingLinked) {
      return;
    }
    StackGuard.checkForSlowPath();
    FutureTask<?> future = new FutureTask<>(new Preload(), true);
    Thread waiter = CleanThreadFactory.helper("millrace-loader", new FutureTask<>(future::get));
    try {
      waiter.start();
    } catch (OutOfMemoryError noThread) {
      return; // The caller can wait all the same.
    }
    while (waiter.isAlive() && waiter.getState() != Thread.State.WAITING) {
      Thread.yield();
    }
    future.run();
    wakingLinked = true;
  }

  /** Initialises a class that few pools need, on another thread if the stack is short. */
  static void beforeFirstUse(Class<?> type) {
    if (!INITIALISED.contains(type)) {
      HeapGuard.check();
      if (StackGuard.hasRoomToStartSubsystem()) {
        initialise(type);
      } else {
        initialiseOnFreshStack(type);
      }
      INITIALISED.add(type);
    }
  }

  private static void initialiseOnFreshStack(Class<?> type) {
    StackGuard.checkForSlowPath();
    Thread thread = CleanThreadFactory.helper("millrace-loader", () -> initialise(type));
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

  private static void initialise(Class<?>... types) {
    for (Class<?> type : types) {
      try {
        Class.forName(type.getName(), true, type.getClassLoader());
      } catch (ClassNotFoundException e) {
        throw new AssertionError("A loaded class was not found", e);
      }
    }
  }

  private static void linkWhatRunsATask(Runnable task) {
    Hand hand = new Hand(null);
    hand.tryHold(task);
    hand.entry();
    hand.letGo();
    Roster.preload();
    // The first run returns and the second throws, which links both ways for a future to end.
    new TaskFuture<>(task, true).run();
    new TaskFuture<>(task, true).run();
  }

  /** The task that links the call sites. A lambda would take longer to make. */
  @Override
  public void run() {
    if (hasRun) {
      throw new IllegalStateException();
    }
    hasRun = true;
  }
}
