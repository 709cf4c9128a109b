package dev.millrace.soak;

import static dev.millrace.soak.Faults.check;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.engine.EngineValidator;
import dev.millrace.settings.SettingsException;
import dev.millrace.soak.Plan.Trait;
import dev.millrace.soak.Ticket.Body;
import dev.millrace.soak.Ticket.Call;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.ShutdownReport;
import dev.millrace.testing.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** The life of one pool: any number of batches of tasks, during the last of which it is ended. */
final class Round {
  static final int MOST_SUBMITTERS = 3;

  final String name;
  final Plan plan;
  final Target target;
  final List<WatchedLane> lanes = new ArrayList<>();
  private final ThreadPoolExecutor pool;
  private final FlakyThreads threads;
  private final SplittableRandom random;
  private final Targets targets;
  private long vetoesEntered;
  private Ledger ledger = new Ledger();
  private PoolStats lastStats;

  private boolean heldBackAKind;

  /** What was taken out of the pool during this batch, and how the pool should count each. */
  private final IdentityHashMap<Object, Outcome> takenOut = new IdentityHashMap<>();

  /** Set before a call that stops the pool. */
  private volatile boolean wasStopped;

  Round(String name, Plan plan, SplittableRandom random) {
    this.name = name;
    this.plan = plan;
    this.random = random;
    threads = new FlakyThreads(name, plan);
    targets = new Targets(name, plan, threads);
    target = targets.create();
    pool = target.pool();
    lastStats = target.stats().get();
    for (int i = plan.has(Trait.LANES) ? random.nextInt(1, 4) : 0; i > 0; i--) {
      lanes.add(new WatchedLane((MillraceExecutor) pool, "lane" + i, plan, random));
    }
  }

  /**
   * Offers about this many tasks and accounts for them. Returns how many, a periodic one being one.
   */
  long runBatch(int size, boolean isLast) throws InterruptedException {
    int count = random.nextInt(1, MOST_SUBMITTERS + 1);
    List<Submitter> submitters = new ArrayList<>();
    List<Thread> callers = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      submitters.add(new Submitter(this, i, random.split(), size / count + 1));
      callers.add(new Thread(submitters.get(i), name + "-submitter"));
    }
    callers.forEach(Thread::start);

    // Above 1, the pool is ended only when the submitters have finished.
    double endAt = isLast ? random.nextDouble(0.5, 1.2) : 2;
    double laneEndsAt = random.nextDouble(0.3, 1);
    while (submitters.get(0).progress() < endAt && callers.stream().anyMatch(Thread::isAlive)) {
      LockSupport.parkNanos(random.nextLong(1_000_000));
      disturb(callers);
      if (isLast && plan.has(Trait.LANE_SHUTDOWNS) && submitters.get(0).progress() > laneEndsAt) {
        endLane(Plan.pick(random, lanes));
        laneEndsAt += random.nextDouble();
      }
    }
    if (isLast) {
      end();
    }
    for (Thread caller : callers) {
      caller.join();
    }
    if (isLast) {
      check(pool.awaitTermination(1, DAYS), "The pool did not terminate");
      Await.untilAsserted(() -> threads.checkAllEnded(name));
    }
    long tasks = audit(submitters);
    if (isLast) {
      // A helper thread may still be on its way out of the pool.
      Await.untilAsserted(() -> EngineValidator.validate((ManagedPool) pool));
    }
    return tasks;
  }

  private void disturb(List<Thread> callers) {
    checkThatNoFigureFell();
    lanes.forEach(WatchedLane::checkBacklog);
    try {
      switch (random.nextInt(13)) {
        case 0 -> when(Trait.INTERRUPTS, threads::interruptAll);
        case 1 -> when(Trait.INTERRUPTS, () -> callers.forEach(Thread::interrupt));
        case 2, 3 -> when(Trait.RESIZES, this::resize);
        case 4 -> when(Trait.RESIZES, pool::prestartCoreThread);
        case 5 -> when(Trait.CAPACITY_CHANGES, this::changeCapacity);
        case 6 -> when(Trait.SHORT_KEEP_ALIVE, this::toggleCoreTimeOut);
        case 7 -> when(Trait.RESIZES, this::retune);
        case 8 -> when(Trait.RESIZES, this::renewThreads);
        case 9 -> when(Trait.LANE_RETUNES, () -> Plan.pick(random, lanes).retune(random));
        case 10 -> takeFromTheQueue();
        case 11 -> when(Trait.SLOW_KIND, this::lookAtKinds);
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
      boolean autoSize = random.nextBoolean() && !plan.has(Trait.VIRTUAL_THREADS);
      try {
        ((ManagedPool) pool).retune("the soak", "auto-size=" + autoSize + ", growth=" + growth);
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

  /** A queue of the JDK's does not show the lanes' tasks. */
  boolean takesFromTheQueue() {
    return plan.has(Trait.TAKES_FROM_THE_QUEUE) && plan.queue() == Plan.QueueKind.OURS;
  }

  private void takeFromTheQueue() {
    if (takesFromTheQueue()) {
      List<Runnable> taken = new ArrayList<>();
      if (random.nextBoolean()) {
        pool.getQueue().drainTo(taken, random.nextInt(20));
      } else {
        Optional.ofNullable(pool.getQueue().poll()).ifPresent(taken::add);
      }
      takeOut(taken, Outcome.REMOVED);
    }
  }

  private void takeOut(List<Runnable> tasks, Outcome outcome) {
    for (Runnable task : tasks) {
      check(takenOut.put(task, outcome) == null, "A task was taken out twice");
      // These futures are now ours, except that a builder pool's shutdownNow must cancel them.
      if (task instanceof Future<?> future && (outcome == Outcome.REMOVED || !plan.isBuilt())) {
        future.cancel(false);
      }
    }
  }

  private void lookAtKinds() {
    heldBackAKind |= ((ManagedPool) pool).kinds().stream().anyMatch(KindStats::heldBack);
  }

  boolean heldBackAKind() {
    return heldBackAKind;
  }

  private void endLane(WatchedLane watched) {
    if (random.nextBoolean()) {
      watched.wasStopped = true;
      takeOut(watched.lane.shutdownNow(), Outcome.RETURNED);
    } else if (random.nextBoolean()) {
      watched.lane.shutdown();
    } else {
      watched.lane.close();
      LaneStats stats = watched.lane.stats();
      check(stats.running() + stats.queued() == 0, "close() returned early: " + stats);
    }
  }

  /** Returns whether {@code shutdownNow} has been called on the task's pool or its lane. */
  boolean wasStopped(Ticket ticket) {
    return wasStopped || (ticket.route != null && ticket.route.watched().wasStopped);
  }

  boolean isShutdown(Ticket ticket) {
    return pool.isShutdown() || (ticket.route != null && ticket.route.watched().lane.isShutdown());
  }

  /** Returns whether anything but a cancellation has had a reason to interrupt the task. */
  boolean mayInterrupt(Ticket ticket) {
    return wasStopped(ticket)
        || ticket.ranInCaller
        || ticket.call == Call.SUPPLY_WITH_TIMEOUT
        || plan.has(Trait.INTERRUPTS)
        || plan.has(Trait.RUN_TIMEOUT);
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
      case SHUTDOWN_NOW -> stop(pool::shutdownNow);
      case SHUTDOWN_THEN_NOW -> {
        pool.shutdown();
        LockSupport.parkNanos(random.nextLong(200_000));
        stop(pool::shutdownNow);
      }
      case GRACEFULLY -> {
        ShutdownReport report = target.shutdownGracefully().apply(Duration.ofDays(1));
        check(report.terminated() && report.neverStarted().isEmpty(), "It did not drain");
      }
      case GRACEFULLY_IN_NO_TIME ->
          stop(() -> target.shutdownGracefully().apply(Duration.ZERO).neverStarted());
      case CLOSE -> target.close().run();
    }
  }

  private void stop(Supplier<List<Runnable>> call) {
    wasStopped = true;
    takeOut(call.get(), Outcome.RETURNED);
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
          new Audit(this, updated, takenOut).enterAll(tickets);
          updated.compareWith(lastStats);
          lanes.forEach(each -> updated.compareWith(each.lane.stats()));
          ledger = updated;
          vetoesEntered = vetoes;
        });
    takenOut.clear();
    return tickets.size();
  }

  /**
   * Offers a task from inside another. One child in three has a child of its own. A chain of them
   * enters one lane at most, since lanes that wait for each other deadlock.
   */
  Ticket offerChild(Ticket parent) {
    ThreadLocalRandom dice = ThreadLocalRandom.current();
    Body body = dice.nextInt(3) == 0 ? Body.WAITS_FOR_A_CHILD : Body.RETURNS;
    Ticket child = new Ticket(this, body, dice.nextBoolean() ? Call.SUBMIT : Call.SUPPLY);
    child.isChild = true;
    child.mayEnterALane = parent.mayEnterALane && parent.route == null;
    if (parent.route != null && dice.nextInt(4) > 0) {
      child.route = parent.route.forChild();
    } else if (child.mayEnterALane && !lanes.isEmpty() && dice.nextBoolean()) {
      child.route = Plan.pick(dice, lanes).route(WatchedLane.Route.A_TASK, dice, true);
    }
    if (child.route != null) {
      child.offer(child.route::submit);
    } else {
      child.offer(child.call.isSupply() ? target.supply() : t -> pool.submit((Callable<?>) t));
    }
    return child;
  }

  /** Returns how long a task pauses: past its deadline, or long enough to hold a thread. */
  long pauseNanos() {
    return plan.has(Trait.RUN_TIMEOUT) || plan.has(Trait.SLOW_KIND)
        ? MILLISECONDS.toNanos(3)
        : 100_000;
  }

  @Override
  public String toString() {
    return name + ": " + plan + "\n" + target.stats().get() + "\n" + ((ManagedPool) pool).lanes();
  }
}
