package dev.millrace.soak;

import static dev.millrace.soak.Faults.check;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.settings.SettingsException;
import dev.millrace.soak.Plan.Trait;
import dev.millrace.soak.Ticket.Body;
import dev.millrace.soak.Ticket.Call;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.ShutdownReport;
import dev.millrace.testing.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;

/** The life of one pool: any number of batches of tasks, during the last of which it is ended. */
final class Round {
  final String name;
  final Plan plan;
  final Target target;
  private final ThreadPoolExecutor pool;
  private final FlakyThreads threads;
  private final SplittableRandom random;
  private final Targets targets;
  private long vetoesEntered;
  private Ledger ledger = new Ledger();
  private PoolStats lastStats;

  /** What {@code shutdownNow} returned, or null if it was not called. */
  private List<Runnable> neverStarted;

  Round(String name, Plan plan, SplittableRandom random) {
    this.name = name;
    this.plan = plan;
    this.random = random;
    threads = new FlakyThreads(name, plan.has(Trait.FAILING_STARTS));
    targets = new Targets(name, plan, threads);
    target = targets.create();
    pool = target.pool();
    lastStats = target.stats().get();
  }

  /**
   * Offers about this many tasks and accounts for them. Returns how many, a periodic one being one.
   */
  long runBatch(int size, boolean isLast) throws InterruptedException {
    int count = random.nextInt(1, 4);
    List<Submitter> submitters = new ArrayList<>();
    List<Thread> callers = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      submitters.add(new Submitter(this, random.split(), size / count + 1));
      callers.add(new Thread(submitters.get(i), name + "-submitter"));
    }
    callers.forEach(Thread::start);

    // Above 1, the pool is ended only when the submitters have finished.
    double endAt = isLast ? random.nextDouble(0.5, 1.2) : 2;
    while (submitters.get(0).progress() < endAt && callers.stream().anyMatch(Thread::isAlive)) {
      LockSupport.parkNanos(random.nextLong(1_000_000));
      disturb(callers);
    }
    if (isLast) {
      end();
    }
    for (Thread caller : callers) {
      caller.join();
    }
    if (isLast) {
      check(pool.awaitTermination(1, DAYS), "The pool did not terminate");
      Await.eventually("the workers have ended", threads::allEnded);
    }
    return audit(submitters);
  }

  private void disturb(List<Thread> callers) {
    checkThatNoFigureFell();
    try {
      switch (random.nextInt(10)) {
        case 0 -> when(Trait.INTERRUPTS, threads::interruptAll);
        case 1 -> when(Trait.INTERRUPTS, () -> callers.forEach(Thread::interrupt));
        case 2, 3 -> when(Trait.RESIZES, this::resize);
        case 4 -> when(Trait.RESIZES, pool::prestartCoreThread);
        case 5 -> when(Trait.CAPACITY_CHANGES, this::changeCapacity);
        case 6 -> when(Trait.SHORT_KEEP_ALIVE, this::toggleCoreTimeOut);
        case 7 -> when(Trait.RESIZES, this::retune);
        case 8 -> when(Trait.RESIZES, this::renewThreads);
        default -> pool.purge();
      }
    } catch (Error e) {
      Faults.reportUnlessPlanned(e);
    }
  }

  private void when(Trait trait, Runnable disturbance) {
    if (plan.has(trait)) {
      disturbance.run();
    }
  }

  private void resize() {
    int max = random.nextInt(1, 9);
    target.resize().accept(random.nextInt(max + 1), max);
  }

  private void retune() {
    if (plan.door() == Plan.Door.BUILDER) {
      String growth = random.nextBoolean() ? "threads-first" : "queue-first";
      try {
        ((ManagedPool) pool)
            .retune("the soak", "auto-size=" + random.nextBoolean() + ", growth=" + growth);
      } catch (SettingsException refusal) {
        check(pool.isTerminated(), refusal.getMessage());
      }
    }
  }

  private void renewThreads() {
    if (pool instanceof MillraceExecutor executor) {
      executor.renewThreads();
    }
  }

  private void changeCapacity() {
    if (plan.queue() == Plan.QueueKind.OURS && plan.door() != Plan.Door.SCHEDULER_CONSTRUCTOR) {
      target.setQueueCapacity().accept(random.nextInt(1 << random.nextInt(14)));
    }
  }

  private void toggleCoreTimeOut() {
    pool.allowCoreThreadTimeOut(!pool.allowsCoreThreadTimeOut());
  }

  private void checkThatNoFigureFell() {
    PoolStats stats = target.stats().get();
    for (Outcome outcome : Outcome.values()) {
      if (outcome.countIn(stats) < outcome.countIn(lastStats)) {
        throw new AssertionError(outcome + " fell between " + lastStats + " and " + stats);
      }
    }
    if (stats.queued() < 0 || stats.activeThreads() < 0 || stats.threads() < 0) {
      throw new AssertionError("A figure is negative in " + stats);
    }
    lastStats = stats;
  }

  private void end() {
    switch (plan.ending()) {
      case SHUTDOWN -> pool.shutdown();
      case SHUTDOWN_NOW -> neverStarted = pool.shutdownNow();
      case SHUTDOWN_THEN_NOW -> {
        pool.shutdown();
        LockSupport.parkNanos(random.nextLong(200_000));
        neverStarted = pool.shutdownNow();
      }
      case GRACEFULLY -> {
        ShutdownReport report = target.shutdownGracefully().apply(Duration.ofDays(1));
        check(report.terminated() && report.neverStarted().isEmpty(), "It did not drain");
      }
      case GRACEFULLY_IN_NO_TIME ->
          neverStarted = target.shutdownGracefully().apply(Duration.ZERO).neverStarted();
      case CLOSE -> target.close().run();
    }
    if (neverStarted != null && !plan.isBuilt()) {
      // A constructor pool leaves these futures to us. A builder pool must cancel them itself.
      for (Runnable task : neverStarted) {
        if (task instanceof Future<?> future) {
          future.cancel(false);
        }
      }
    }
  }

  /** Tries until the books balance, since reports and figures may trail the tasks by an instant. */
  private long audit(List<Submitter> submitters) {
    List<Ticket> tickets = new ArrayList<>();
    submitters.forEach(submitter -> tickets.addAll(submitter.tickets()));

    Await.untilAsserted(
        () -> {
          pool.purge();
          checkThatNoFigureFell();
          check(lastStats.queued() == 0 && lastStats.activeThreads() == 0, "It is not at rest");
          Ledger updated = ledger.copy();
          long vetoes = targets.vetoedRepeats.get();
          // If its job was cancelled meanwhile, the run may be the one that the ticket accounts
          // for.
          for (long i = vetoesEntered; i < vetoes; i++) {
            updated.enterPossible(EnumSet.of(Outcome.FAILED, Outcome.CANCELLED));
          }
          new Audit(plan, updated, pool.isShutdown(), neverStarted).enterAll(tickets);
          updated.compareWith(lastStats);
          ledger = updated;
          vetoesEntered = vetoes;
        });
    return tickets.size();
  }

  /** Offers a task from inside another. One child in three has a child of its own. */
  Ticket offerChild() {
    ThreadLocalRandom dice = ThreadLocalRandom.current();
    Body body = dice.nextInt(3) == 0 ? Body.WAITS_FOR_A_CHILD : Body.RETURNS;
    Ticket child = new Ticket(this, body, dice.nextBoolean() ? Call.SUBMIT : Call.SUPPLY);
    child.isChild = true;
    child.offer(child.call.isSupply() ? target.supply() : t -> pool.submit((Callable<?>) t));
    return child;
  }

  /** Returns how long a task pauses: past its deadline if it has one. */
  long pauseNanos() {
    return plan.has(Trait.RUN_TIMEOUT) ? MILLISECONDS.toNanos(3) : 100_000;
  }

  @Override
  public String toString() {
    return name + ": " + plan + "\n" + target.stats().get();
  }
}
