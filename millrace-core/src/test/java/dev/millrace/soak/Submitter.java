package dev.millrace.soak;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.MillraceScheduler;
import dev.millrace.soak.Plan.Trait;
import dev.millrace.soak.Ticket.Body;
import dev.millrace.soak.Ticket.Call;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.random.RandomGenerator;

/** One thread's share of a batch: it offers tasks, and cancels, removes or awaits some of them. */
final class Submitter implements Runnable {
  /** How many tasks a submitter still offers to a pool that it has seen shut down. */
  private static final int OFFERS_AFTER_SHUTDOWN = 20;

  private static final long PERIOD_NANOS = 200_000;

  private final Round round;
  private final Plan plan;
  private final ThreadPoolExecutor pool;
  private final RandomGenerator random;
  private final int index;
  private final int count;
  private final List<Ticket> tickets = new ArrayList<>();

  /** Timers that end only when they are cancelled. */
  private final List<Ticket> endless = new ArrayList<>();

  private volatile int progress;

  Submitter(Round round, int index, RandomGenerator random, int count) {
    this.index = index;
    this.round = round;
    this.plan = round.plan;
    this.pool = round.target.pool();
    this.random = random;
    this.count = count;
  }

  /** Returns the tickets, once this thread has been joined. */
  List<Ticket> tickets() {
    return tickets;
  }

  /** Returns roughly which part of its tasks it has offered. */
  double progress() {
    return (double) progress / count;
  }

  @Override
  public void run() {
    int burst = 1 << random.nextInt(plan.has(Trait.SLOW_KIND) ? 7 : 5, 13);
    int afterShutdown = 0;
    for (int i = 0; i < count && afterShutdown < OFFERS_AFTER_SHUTDOWN; i++) {
      Ticket ticket = offerOne();
      meddle();
      if (ticket.refused || ticket.handedOff) {
        Thread.yield();
      }
      if (i % burst == burst - 1) {
        catchUp();
      }
      if (i % 16 == 0) {
        progress = i;
      }
      afterShutdown += pool.isShutdown() ? 1 : 0;
      Thread.interrupted();
    }
    cancelEndless();
    pool.purge();
  }

  private Ticket offerOne() {
    Call call = plan.hasTimers() && random.nextInt(4) > 0 ? timerCall() : plainCall();
    Ticket ticket = offer(body(call), call);
    if (call.isPeriodic() || call == Call.SCHEDULE_FAR_AHEAD) {
      endless.add(ticket);
    }
    // A submitter must not fill a bounded scheduler with timers that only it can cancel.
    if (endless.size() >= (plan.policy() == Policy.BLOCK ? 1 : 16)) {
      cancelEndless();
    }
    return ticket;
  }

  private Ticket offer(Body body, Call call) {
    Ticket ticket = new Ticket(round, body, call);
    tickets.add(ticket);
    ticket.mayEnterALane = true;
    if (!round.lanes.isEmpty() && random.nextInt(plan.has(Trait.SLOW_KIND) ? 2 : 4) > 0) {
      ticket.route =
          Plan.pick(random, round.lanes).route(index, random, call != Call.SUPPLY_WITH_TIMEOUT);
    }
    ticket.offer(ticket.route == null ? this::submission : ticket.route::submit);
    return ticket;
  }

  private Call plainCall() {
    int roll = random.nextInt(100);
    if (roll < 50) {
      return Call.EXECUTE;
    }
    return roll < 85 ? Call.SUBMIT : roll < 98 ? Call.SUPPLY : Call.SUPPLY_WITH_TIMEOUT;
  }

  private Call timerCall() {
    int roll = random.nextInt(100);
    if (roll < 97) {
      return roll < 80 ? Call.SCHEDULE : Call.SCHEDULE_FAR_AHEAD;
    }
    return roll == 97 ? Call.AT_FIXED_RATE : roll == 98 ? Call.WITH_FIXED_DELAY : Call.REPEAT;
  }

  private Body body(Call call) {
    int roll = random.nextInt(2_000);
    if (call.isPeriodic()) {
      return roll < 500 ? Body.THROWS : Body.RETURNS;
    } else if (roll < 20) {
      return Body.THROWS;
    } else if (roll < 30) {
      return Body.LEAVES_AN_INTERRUPT;
    } else if (roll < 40) {
      return Body.IS_VETOED;
    } else if (roll < 41 || (roll >= 1_000 && plan.has(Trait.SLOW_KIND))) {
      return Body.PAUSES;
    }
    return roll < 45 && plan.has(Trait.NESTED_WAITS) ? Body.WAITS_FOR_A_CHILD : Body.RETURNS;
  }

  private Future<?> submission(Ticket ticket) {
    return switch (ticket.call) {
      case EXECUTE -> {
        pool.execute(ticket);
        yield null;
      }
      case SUBMIT ->
          random.nextBoolean() ? pool.submit((Callable<?>) ticket) : pool.submit(ticket, ticket);
      case SUPPLY -> round.target.supply().apply(ticket);
      case SUPPLY_WITH_TIMEOUT -> round.target.supplyWithin().apply(ticket, Targets.DEADLINE);
      default -> schedule((MillraceScheduler) pool, ticket);
    };
  }

  private Future<?> schedule(MillraceScheduler scheduler, Ticket ticket) {
    long delay =
        ticket.call == Call.SCHEDULE_FAR_AHEAD
            ? random.nextLong(HOURS.toNanos(1), HOURS.toNanos(1L << random.nextInt(1, 20)))
            : random.nextLong(1L << random.nextInt(8, ticket.call.isPeriodic() ? 14 : 21));
    ticket.notBefore = System.nanoTime() + delay;
    return switch (ticket.call) {
      case AT_FIXED_RATE -> scheduler.scheduleAtFixedRate(ticket, delay, PERIOD_NANOS, NANOSECONDS);
      case WITH_FIXED_DELAY ->
          scheduler.scheduleWithFixedDelay(ticket, delay, PERIOD_NANOS, NANOSECONDS);
      case REPEAT ->
          scheduler.repeat(
              "repeated", Duration.ofNanos(delay), Duration.ofNanos(PERIOD_NANOS), ticket);
      default -> scheduler.schedule((Callable<?>) ticket, delay, NANOSECONDS);
    };
  }

  /** Sometimes cancels or removes a recent task, which may be queued, running or finished. */
  private void meddle() {
    int roll = random.nextInt(1_000);
    if (roll > 50) {
      return;
    }
    int age = random.nextInt(Math.min(tickets.size(), 1 << random.nextInt(9)));
    Ticket ticket = tickets.get(tickets.size() - 1 - age);
    if (roll > 0) {
      ticket.cancel(random.nextBoolean());
    } else if (!ticket.cancelTried && !ticket.call.isPeriodic()) {
      remove(ticket);
    }
  }

  private void remove(Ticket ticket) {
    Runnable task = ticket.future instanceof Runnable future ? future : ticket;
    if (round.takesFromTheQueue() ? pool.getQueue().remove(task) : pool.remove(task)) {
      ticket.removed = true;
      ticket.cancel(false);
    }
  }

  /** Waits for one task, so that the pool also runs dry and its workers fall asleep. */
  private void catchUp() {
    offer(Body.RETURNS, Call.SUBMIT).awaitFuture();
  }

  private void cancelEndless() {
    endless.forEach(ticket -> ticket.cancel(random.nextBoolean()));
    endless.clear();
  }
}
