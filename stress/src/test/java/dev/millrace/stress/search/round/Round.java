package dev.millrace.stress.search.round;

import dev.millrace.ManagedPool;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/**
 * One run of a scenario. When the scenario returns, the round waits for its threads and its tasks,
 * shuts the pool down unless the scenario did, waits for the pool's threads, and audits the ledger.
 */
public final class Round {
  private static final int POLL_MILLIS = 100;

  final Holds holds;
  private final List<Thread> actors = new CopyOnWriteArrayList<>();
  private final List<Runnable> finalChecks = new CopyOnWriteArrayList<>();
  private final AtomicReference<String> failure = new AtomicReference<>();
  private final CountDownLatch over = new CountDownLatch(1);

  // Written by the thread that runs the scenario.
  private volatile Ledger ledger;
  private volatile String waitingFor = "the scenario to return";

  Round(Holds holds) {
    this.holds = holds;
  }

  /** Starts to hold threads. The pool may run at most {@code size} leaf tasks at once. */
  public Ledger begin(ManagedPool pool, int size) {
    ledger = new Ledger(this, pool, size);
    Hooks.holds = holds;
    return ledger;
  }

  /** Runs an action on a new thread. Anything that it throws fails the round. */
  public Thread fork(String name, Choices choices, Action action) {
    Thread actor = newThread(name, choices.split(), action);
    actors.add(actor);
    actor.start();
    return actor;
  }

  /** Adds a check to be made after the audit, when the pool's threads have ended. */
  public void atEnd(Runnable check) {
    finalChecks.add(check);
  }

  /** Waits for all threads that were forked. */
  public void join() throws InterruptedException {
    for (Thread actor : actors) {
      actor.join();
    }
  }

  /** Lets a little time pass or none; most often, until another thread is held. */
  public void pause(Choices choices) {
    choices.oneOf(Pause.NONE, Pause.BRIEF, Pause.UNTIL_HOLD, Pause.UNTIL_HOLD).take(holds);
  }

  /** Fails the round unless the condition holds. Any thread may call this. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  public void check(boolean condition, String violation, Object... arguments) {
    if (!condition) {
      fail(violation.formatted(arguments));
    }
  }

  void fail(String violation) {
    if (failure.get() == null) {
      List<Thread> threads = Stream.concat(actors.stream(), Hooks.STARTED.stream()).toList();
      failure.compareAndSet(null, Report.of(violation, holds, ledger, threads));
      over.countDown();
    }
  }

  /** Returns the report of a failure, or null. */
  String run(Scenario scenario, Choices choices, Duration hangLimit) throws InterruptedException {
    LoggedErrors.sendTo(this);
    Thread director =
        newThread(
            "scenario",
            choices,
            own -> {
              scenario.run(this, own);
              finish();
              over.countDown();
            });
    director.start();
    // Counts polls and not the clock, so a pause of the whole JVM uses up only one of them.
    for (long left = hangLimit.toMillis(); !over.await(POLL_MILLIS, TimeUnit.MILLISECONDS); ) {
      left -= POLL_MILLIS;
      if (left <= 0) {
        actors.add(0, director);
        fail("a hang: still waiting for " + waitingFor + " after " + hangLimit.toSeconds() + " s");
      }
    }
    return failure.get();
  }

  private void finish() throws InterruptedException {
    waitingFor = "the scenario's threads";
    join();
    if (!ledger.pool.isShutdown()) {
      waitingFor = "the tasks of a running pool";
      ledger.awaitAll();
      ledger.shutdown();
    }
    waitingFor = "termination";
    check(ledger.pool.awaitTermination(1, TimeUnit.DAYS), "awaitTermination returned early");
    check(ledger.running() == 0, "the pool terminated while a task was running");
    waitingFor = "the tasks of a terminated pool";
    ledger.awaitAll();
    waitingFor = "the threads of a terminated pool to end";
    for (Thread left = poolThread(); left != null; left = poolThread()) {
      left.join();
    }
    Hooks.holds = null;
    new Audit(this, ledger).run();
    finalChecks.forEach(Runnable::run);
  }

  /** Returns a live thread of the pool, or null. Helpers that all pools share do not count. */
  private static Thread poolThread() {
    Hooks.STARTED.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
    return Hooks.STARTED.stream()
        .filter(thread -> thread.isAlive() && !thread.getName().matches("millrace-[a-z].*"))
        .findAny()
        .orElse(null);
  }

  private Thread newThread(String name, Choices choices, Action action) {
    return new Thread(
        () -> {
          try {
            action.run(choices);
          } catch (Throwable thrown) {
            fail("thread " + name + " got " + Report.stackOf(thrown));
          }
        },
        name);
  }
}
