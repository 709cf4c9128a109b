package dev.millrace.soak;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.soak.Plan.Trait;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** A lane with random limits, whose own tasks check that the limits and each key's order hold. */
final class WatchedLane {
  private static final int NONE = Integer.MAX_VALUE;
  private static final List<Integer> CONCURRENCIES = List.of(1, 1, 2, 3, 6, NONE);
  private static final List<Integer> CAPACITIES = List.of(0, 1, 4, 64, NONE);
  private static final List<Integer> RATES = List.of(10_000, 50_000, 1_000_000);

  /** Each thread may hold a task that counts in the lane's figures and has not yet begun. */
  private static final int MOST_THREADS = 48;

  /** How late a start may be and still be made up for. */
  private static final long CATCH_UP_NANOS = MILLISECONDS.toNanos(5);

  final Lane lane;
  private final MillraceExecutor pool;
  private final Plan plan;
  private final int perKey;
  private final KeyedExecutor<Key> keyed;
  private final List<KeyState> keys;
  private final AtomicInteger inside = new AtomicInteger();
  private final AtomicLong starts = new AtomicLong();
  private final AtomicLong offers = new AtomicLong();

  // Written by the round's thread.
  private volatile Limit concurrency = new Limit(NONE);
  private volatile Limit rate = new Limit(NONE);
  private int highestCapacity = -1;
  volatile boolean wasStopped;

  /** Made anew for each task, and with many collisions, so that only {@code equals} can match. */
  private record Key(int id) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Key key && key.id == id;
    }

    @Override
    public int hashCode() {
      return id / 6;
    }
  }

  private static final class KeyState {
    final AtomicInteger inside = new AtomicInteger();

    /** For each submitter, the number of its last task to start. The key's order guards it. */
    final long[] lastStarted = new long[Round.MOST_SUBMITTERS];
  }

  WatchedLane(MillraceExecutor pool, String name, Plan plan, RandomGenerator random) {
    this.pool = pool;
    this.plan = plan;
    lane = pool.lane(name);
    perKey = Plan.pick(random, List.of(1, 1, 1, 2, 3));
    keyed = pool.keyed(name, perKey);
    int keyCount = Plan.pick(random, List.of(0, 1, 3, 20, 500));
    keys = IntStream.range(0, keyCount).mapToObj(id -> new KeyState()).toList();
    retune(random);
  }

  /** Draws new limits, and puts them in force. */
  void retune(RandomGenerator random) {
    int tasks = Plan.pick(random, CONCURRENCIES);
    int capacity = plan.has(Trait.LANE_CAPACITIES) ? Plan.pick(random, CAPACITIES) : NONE;
    int perSecond = plan.has(Trait.LANE_RATES) ? Plan.pick(random, RATES) : NONE;
    boolean limitsDelay = plan.has(Trait.QUEUE_DELAY) && random.nextBoolean();
    Limit newConcurrency = concurrency.followedBy(tasks);
    Limit newRate = rate.followedBy(perSecond);
    highestCapacity = Math.max(highestCapacity, capacity);
    pool.lane(
        lane.name(),
        limits -> {
          limits.maxConcurrency(tasks).queueCapacity(capacity);
          if (perSecond != NONE) {
            limits.maxRate(perSecond);
          }
          if (limitsDelay) {
            limits.maxQueueDelay(Duration.ofMillis(1));
          }
        });
    concurrency = newConcurrency;
    rate = newRate;
  }

  void checkBacklog() {
    int queued = lane.stats().queued();
    Faults.check(
        queued >= 0 && queued - MOST_THREADS <= highestCapacity,
        "A lane of " + highestCapacity + " places has " + queued + " tasks queued");
  }

  /** Returns a route, most often with a key, for the next task of a submitter. */
  Route route(int submitter, RandomGenerator random, boolean mayHaveKey) {
    boolean hasKey = mayHaveKey && !keys.isEmpty() && random.nextInt(8) > 0;
    return new Route(submitter, hasKey ? random.nextInt(keys.size()) : Route.NO_KEY);
  }

  /** One task's way through the lane. It is made just before the task is offered. */
  final class Route {
    /** Stands for a task that offers a child. Children have no order among each other. */
    static final int A_TASK = -1;

    private static final int NO_KEY = -1;

    private final int submitter;
    private final int key;
    private final long number = offers.incrementAndGet();
    private final Limit concurrencyAtOffer = concurrency;
    private final Limit rateAtOffer = rate;
    private final long offeredAt = System.nanoTime();
    private final long startsAtOffer = starts.get();

    /** Used by the thread that runs the task. */
    private boolean isInside;

    private Route(int submitter, int key) {
      this.submitter = submitter;
      this.key = key;
    }

    WatchedLane watched() {
      return WatchedLane.this;
    }

    /** A child keeps its parent's key or has none, since keys that wait for each other deadlock. */
    Route forChild() {
      return new Route(A_TASK, ThreadLocalRandom.current().nextBoolean() ? key : NO_KEY);
    }

    boolean isOrdered() {
      return key != NO_KEY && perKey == 1;
    }

    /** Makes the ticket's call, and returns the future if there is one. */
    Future<?> submit(Ticket ticket) {
      Key equal = key == NO_KEY ? null : new Key(key);
      Callable<?> task = ticket;
      return switch (ticket.call) {
        case SUBMIT -> equal == null ? lane.submit(task) : keyed.submit(equal, task);
        case SUPPLY -> equal == null ? lane.supply(task) : keyed.supply(equal, task);
        case SUPPLY_WITH_TIMEOUT -> lane.supply(task, Targets.DEADLINE);
        default -> {
          if (equal == null) {
            lane.execute(ticket);
          } else {
            keyed.execute(equal, ticket);
          }
          yield null;
        }
      };
    }

    /** Called as the task begins. */
    void enter(Ticket ticket) {
      if (ticket.ranInCaller) {
        if (key != NO_KEY
            || concurrencyAtOffer.highestSince() < NONE
            || rateAtOffer.highestSince() < NONE) {
          Faults.report("A task ran in its caller, past the limits of its lane", ticket);
        }
        return;
      }
      isInside = true;
      if (inside.incrementAndGet() > concurrencyAtOffer.highestSince()) {
        Faults.report("A lane ran more than its maxConcurrency", ticket);
      }
      long startedSince = starts.incrementAndGet() - startsAtOffer;
      double seconds = (System.nanoTime() - offeredAt + CATCH_UP_NANOS) / 1e9;
      if (startedSince > rateAtOffer.highestSince() * seconds + MOST_THREADS) {
        Faults.report("A lane started " + startedSince + " tasks in " + seconds + " s", ticket);
      }
      if (key != NO_KEY) {
        enterKey(keys.get(key), ticket);
      }
    }

    private void enterKey(KeyState state, Ticket ticket) {
      if (state.inside.incrementAndGet() > perKey) {
        Faults.report("A key ran more than " + perKey + " at once", ticket);
      }
      if (isOrdered() && submitter != A_TASK) {
        if (state.lastStarted[submitter] > number) {
          Faults.report("A task was overtaken by a later one of its key", ticket);
        }
        state.lastStarted[submitter] = number;
      }
    }

    /**
     * Called as the task ends, and before that if it waits for a child, and so lends its permit.
     */
    void leave() {
      if (isInside) {
        isInside = false;
        inside.decrementAndGet();
        if (key != NO_KEY) {
          keys.get(key).inside.decrementAndGet();
        }
      }
    }

    /** Called when the task has seen its child end: an ordered key is then its own again. */
    void resume(Ticket ticket) {
      if (isOrdered() && keys.get(key).inside.get() > 0) {
        Faults.report("A task resumed beside another of its key", ticket);
      }
    }

    @Override
    public String toString() {
      return lane.name() + (key == NO_KEY ? "" : ", key " + key + " of " + perKey);
    }
  }
}
