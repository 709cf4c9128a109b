package dev.millrace.soak;

import dev.millrace.policy.Growth;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;

/** How one pool is set up, what is done to it, and how it ends. */
record Plan(
    Door door,
    QueueKind queue,
    int capacity,
    int core,
    int max,
    Growth growth,
    Policy policy,
    Set<Trait> traits,
    Ending ending) {

  enum Door {
    BUILDER,
    CONSTRUCTOR,
    SCHEDULER_BUILDER,
    SCHEDULER_CONSTRUCTOR
  }

  /** Only a pool's constructor takes a queue; the other doors have {@code OURS}. */
  enum QueueKind {
    OURS,
    ARRAY,
    LINKED,
    DEQUE,
    SYNCHRONOUS,
    TRANSFER,
    PRIORITY
  }

  /** Something that a round has in the given percentage of cases, where its door allows it. */
  enum Trait {
    INTERRUPTS(30),
    RESIZES(50),
    CAPACITY_CHANGES(40),
    SHORT_KEEP_ALIVE(30),
    FAILING_STARTS(8),
    THROWING_HOOKS(40),
    REMOVE_ON_CANCEL(50),
    LISTENER(60),
    CONTEXT(30),
    NESTED_WAITS(30),
    QUEUE_TIMEOUT(15),
    RUN_TIMEOUT(15),
    BY_PRIORITY(15),
    QUEUE_DELAY(10),
    VIRTUAL_THREADS(35),
    TAKES_FROM_THE_QUEUE(30),
    /** A self-sizing pool, in which one kind of task takes the threads. */
    SLOW_KIND(0),
    LANES(50),
    LANE_CAPACITIES(40),
    LANE_RATES(20),
    LANE_RETUNES(50),
    LANE_SHUTDOWNS(50);

    private final int percent;

    Trait(int percent) {
      this.percent = percent;
    }
  }

  enum Ending {
    SHUTDOWN,
    SHUTDOWN_NOW,
    SHUTDOWN_THEN_NOW,
    GRACEFULLY,
    GRACEFULLY_IN_NO_TIME,
    CLOSE
  }

  static Plan random(RandomGenerator random) {
    int roll = random.nextInt(10);
    return random(random, Door.values()[roll < 4 ? 0 : roll < 8 ? 1 : roll - 6]);
  }

  static Plan random(RandomGenerator random, Door door) {
    boolean timers = door == Door.SCHEDULER_BUILDER || door == Door.SCHEDULER_CONSTRUCTOR;
    boolean foreign = door == Door.CONSTRUCTOR && random.nextInt(3) > 0;
    Policy policy = pick(random, timers ? Policy.FOR_TIMERS : Arrays.asList(Policy.values()));
    int core = pick(random, List.of(0, 1, 1, 2, 2, 4, 8));
    return new Plan(
        door,
        foreign ? pick(random, Arrays.asList(QueueKind.values())) : QueueKind.OURS,
        pick(random, List.of(0, 1, 4, 64, 64, 1_000, 1_000, 10_000, 10_000, 10_000)),
        core,
        Math.max(1, core + pick(random, List.of(0, 0, 1, 3, 12))),
        pick(random, Arrays.asList(Growth.values())),
        policy,
        traits(random, door, policy),
        pick(random, Arrays.asList(Ending.values())));
  }

  /** Leaves out what would keep a backlog of slow tasks from building up, or stop the sizing. */
  static Plan withASlowKind(RandomGenerator random) {
    Plan drawn = random(random, Door.BUILDER);
    Set<Trait> traits = EnumSet.copyOf(drawn.traits);
    traits.removeAll(EnumSet.range(Trait.QUEUE_TIMEOUT, Trait.QUEUE_DELAY));
    traits.removeAll(EnumSet.of(Trait.RESIZES, Trait.CAPACITY_CHANGES, Trait.VIRTUAL_THREADS));
    traits.add(Trait.SLOW_KIND);
    return new Plan(
        Door.BUILDER,
        QueueKind.OURS,
        pick(random, List.of(64, 1_000)),
        1,
        pick(random, List.of(4, 8)),
        Growth.THREADS_FIRST,
        drawn.policy,
        traits,
        drawn.ending);
  }

  private static Set<Trait> traits(RandomGenerator random, Door door, Policy policy) {
    Set<Trait> traits = EnumSet.allOf(Trait.class);
    traits.removeIf(trait -> random.nextInt(100) >= trait.percent);
    if (door == Door.CONSTRUCTOR || door == Door.SCHEDULER_CONSTRUCTOR) {
      traits.removeAll(EnumSet.range(Trait.LISTENER, Trait.BY_PRIORITY));
    } else {
      traits.remove(Trait.THROWING_HOOKS);
    }
    if (door != Door.SCHEDULER_CONSTRUCTOR) {
      traits.remove(Trait.REMOVE_ON_CANCEL);
    }
    if (door != Door.BUILDER) {
      traits.removeAll(EnumSet.of(Trait.QUEUE_TIMEOUT, Trait.QUEUE_DELAY));
    }
    if (door != Door.BUILDER || Runtime.version().feature() < 21) {
      traits.remove(Trait.VIRTUAL_THREADS);
    }
    if (door != Door.BUILDER && door != Door.CONSTRUCTOR) {
      traits.removeAll(EnumSet.of(Trait.TAKES_FROM_THE_QUEUE, Trait.LANES));
    }
    if (!traits.contains(Trait.LANES)) {
      traits.removeAll(EnumSet.range(Trait.LANE_CAPACITIES, Trait.LANE_SHUTDOWNS));
    }
    if (door != Door.BUILDER || policy.dropsOldest()) {
      traits.remove(Trait.BY_PRIORITY);
    }
    return traits;
  }

  static <T> T pick(RandomGenerator random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** With little room nearly every task costs a wait, so such plans would take up all the time. */
  int largestBatch() {
    if (has(Trait.SLOW_KIND)) {
      return 2_000;
    }
    boolean tight =
        (capacity < 10 && door != Door.SCHEDULER_CONSTRUCTOR)
            || queue == QueueKind.SYNCHRONOUS
            || has(Trait.LANE_CAPACITIES)
            || has(Trait.LANE_RATES)
            || has(Trait.QUEUE_DELAY);
    return !tight ? 30_000 : hasTimers() ? 500 : 4_000;
  }

  boolean has(Trait trait) {
    return traits.contains(trait);
  }

  boolean hasTimers() {
    return door == Door.SCHEDULER_BUILDER || door == Door.SCHEDULER_CONSTRUCTOR;
  }

  boolean isBuilt() {
    return door == Door.BUILDER || door == Door.SCHEDULER_BUILDER;
  }
}
