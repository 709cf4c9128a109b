package dev.millrace.soak;

import static dev.millrace.soak.Faults.check;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.LaneOptions;
import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LanesValidator;
import dev.millrace.soak.Plan.Trait;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Await;
import dev.millrace.testing.FullHeap;
import dev.millrace.testing.FullStack;
import dev.millrace.testing.Internals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * One pool in a {@link Shortage}, its caller, and the ledger of its tasks.
 *
 * <p>The ledger is allocated in advance and written without calls, so that it is right whatever is
 * thrown. A task whose call threw an error may run or not. Every other has exactly one outcome.
 */
final class StarvedPool implements Runnable {
  private static final int WITH_LITTLE_STACK = 600;
  private static final int WITH_LITTLE_HEAP = 600;

  /**
   * Most calls fail within this many frames of the stack's end, and the slow paths in eight times.
   */
  private static final int FRAMES = 256;

  private final Plan plan;
  private final Target target;
  private final ThreadPoolExecutor pool;
  private final FlakyThreads threads;

  // Null in a scheduler.
  private final Lane lane;
  private final KeyedExecutor<Integer> keyed;

  private final SplittableRandom random;
  private final List<Task> tasks = new ArrayList<>();
  private final CountDownLatch readyForFullHeap = new CountDownLatch(1);
  private final AtomicInteger ticks = new AtomicInteger();
  private final boolean shutsDownWithFullHeap;
  private volatile boolean heapIsFree;

  /** How many tasks the caller has offered. Only the caller writes it. */
  private volatile int progress;

  /** How many it may offer until the heap is free. Half of the last ones wait for a full heap. */
  private volatile int allowed = WITH_LITTLE_STACK + WITH_LITTLE_HEAP / 2;

  // How many of the caller's calls threw each error. Only the caller writes them.
  volatile int overflows;
  volatile int outOfMemory;

  private enum Body {
    RETURNS,
    PAUSES,
    ALLOCATES,
    OVERFLOWS,
    SUBMITS_NEAR_OVERFLOW
  }

  private final class Task implements Runnable, Callable<Object> {
    final Body body;
    final int call = random.nextInt(8);
    final int spareFrames = random.nextInt(random.nextBoolean() ? FRAMES : 8 * FRAMES);
    final Integer key = random.nextInt(40);
    final boolean inLane = lane != null && random.nextBoolean();
    final Task child;
    final AtomicInteger runs = new AtomicInteger();
    final Runnable offering = this::offer;
    final Runnable cancelling = this::cancel;
    volatile boolean offered;
    volatile boolean accepted;
    volatile boolean refused;
    volatile boolean cancelTried;
    volatile Future<?> future;

    @SuppressWarnings("unused") // Written so that the compiler keeps the allocation.
    volatile Object allocated;

    Task(Body body) {
      this.body = body;
      this.child = body == Body.SUBMITS_NEAR_OVERFLOW ? new Task(Body.RETURNS) : null;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback is there only to overflow.
    void offer() {
      offered = true;
      try {
        if (inLane && call != 3) {
          offerToLane();
        } else if (call < 2) {
          pool.execute(this);
        } else if (call == 2) {
          future = supply(Duration.ofHours(1));
        } else if (call == 3) {
          CompletableFuture<Object> stage = supply(Targets.DEADLINE);
          future = stage;
          accepted = true;
          if (body == Body.PAUSES) {
            stage.exceptionally(timeOut -> overflow()); // On a helper thread.
          }
        } else if (pool instanceof MillraceScheduler scheduler) {
          future = scheduler.schedule((Callable<?>) this, 50L * spareFrames, MICROSECONDS);
        } else {
          future = pool.submit((Callable<?>) this);
        }
        accepted = true;
      } catch (RejectedExecutionException e) {
        refused = true;
      }
    }

    private void offerToLane() {
      if (call == 0) {
        lane.execute(this);
      } else if (call == 1) {
        keyed.execute(key, this);
      } else if (call == 2) {
        future = keyed.supply(key, this);
      } else {
        future =
            call == 4 ? lane.submit((Callable<?>) this) : keyed.submit(key, (Callable<?>) this);
      }
    }

    private CompletableFuture<Object> supply(Duration limit) {
      if (inLane) {
        return lane.supply(this, limit);
      }
      return pool instanceof MillraceExecutor executor
          ? executor.supply(this, limit)
          : ((MillraceScheduler) pool).supply(this, limit);
    }

    void cancel() {
      // An error inside CompletableFuture's own cancel() is not the pool's to survive.
      if (future != null && call > 3) {
        cancelTried = true;
        future.cancel(false);
      }
    }

    @Override
    public void run() {
      runs.incrementAndGet();
      if (body == Body.PAUSES) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(2));
      } else if (body == Body.ALLOCATES) {
        allocated = new byte[256];
      } else if (body == Body.OVERFLOWS) {
        overflow();
      } else if (child != null) {
        note(FullStack.run(spareFrames, child.offering));
      }
    }

    @Override
    public Object call() {
      run();
      return this;
    }

    @Override
    public String toString() {
      return "%s, call %s[inLane=%s, runs=%s, accepted=%s, refused=%s, cancelTried=%s, done=%s] in %s"
          .formatted(
              body,
              call,
              inLane,
              runs,
              accepted,
              refused,
              cancelTried,
              future == null ? "-" : future.isDone(),
              StarvedPool.this);
    }
  }

  StarvedPool(String name, Plan.Door door, SplittableRandom random) {
    this.random = random;
    plan = planFor(door, random);
    threads = new FlakyThreads(name, plan);
    target = new Targets(name, plan, threads).create();
    pool = target.pool();
    Faults.expectShortageInLogOf(target.stats().get().pool());
    lane =
        pool instanceof MillraceExecutor executor ? executor.lane("lane", this::setLimits) : null;
    keyed = pool instanceof MillraceExecutor executor ? executor.keyed("lane") : null;
    shutsDownWithFullHeap = random.nextInt(4) == 0;
    for (int i = 0; i < WITH_LITTLE_STACK + WITH_LITTLE_HEAP; i++) {
      int roll = random.nextInt(100);
      tasks.add(
          new Task(
              roll < 2
                  ? Body.OVERFLOWS
                  : roll < 4
                      ? Body.SUBMITS_NEAR_OVERFLOW
                      : roll < 14 ? Body.PAUSES : roll < 20 ? Body.ALLOCATES : Body.RETURNS));
    }
  }

  private void setLimits(LaneOptions limits) {
    limits.maxConcurrency(random.nextInt(1, 4));
    if (random.nextBoolean()) {
      limits.maxRate(5_000);
    }
  }

  /** The JDK's queues do not survive these errors themselves, so every pool has ours. */
  private static Plan planFor(Plan.Door door, SplittableRandom random) {
    Plan drawn = Plan.random(random, door);
    Set<Trait> traits =
        EnumSet.of(
            Trait.SHORT_KEEP_ALIVE,
            Trait.REMOVE_ON_CANCEL,
            Trait.QUEUE_TIMEOUT,
            Trait.RUN_TIMEOUT,
            Trait.BY_PRIORITY,
            Trait.RESIZES);
    traits.retainAll(drawn.traits());
    return new Plan(
        door,
        Plan.QueueKind.OURS,
        drawn.hasTimers() ? 10_000 : drawn.capacity(),
        drawn.core(),
        drawn.max(),
        drawn.growth(),
        random.nextBoolean() ? Policy.REJECT : Policy.BLOCK_BRIEFLY,
        traits,
        Plan.Ending.SHUTDOWN);
  }

  @SuppressWarnings("InfiniteRecursion")
  private static Object overflow() {
    overflow();
    return null;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The audit counts its runs.
  public void run() {
    if (pool instanceof MillraceScheduler scheduler && !plan.has(Trait.RUN_TIMEOUT)) {
      scheduler.scheduleWithFixedDelay(ticks::incrementAndGet, 0, 1, MILLISECONDS);
    }
    Runnable resize = this::resize;
    Runnable shutdown = pool::shutdown;
    int next = 0;
    for (; next < WITH_LITTLE_STACK; next++) {
      Task task = tasks.get(next);
      count(FullStack.run(task.spareFrames, task.offering));
      if (next % 8 == 0) {
        count(FullStack.run(random.nextInt(FRAMES), task.cancelling));
      } else if (next % 64 == 1) {
        count(FullStack.run(random.nextInt(8 * FRAMES), resize));
      }
    }
    attempt(resize);
    // Resolves the classes that the loop below needs, while there is memory.
    LockSupport.parkNanos(FullHeap.isFull() ? 0 : 1);
    readyForFullHeap.countDown();
    for (; next < tasks.size(); next++) {
      while (next >= allowed && !heapIsFree) {
        LockSupport.parkNanos(100_000);
      }
      attempt(tasks.get(next).offering);
      progress = next + 1;
      if (next % 8 == 0) {
        attempt(tasks.get(next - 5).cancelling);
      } else if (next % 8 == 1 && FullHeap.isFull()) {
        attempt(shutsDownWithFullHeap ? shutdown : resize);
      }
      LockSupport.parkNanos(heapIsFree ? 0 : 200_000);
    }
  }

  private void resize() {
    if (plan.has(Trait.RESIZES)) {
      int max = random.nextInt(1, 9);
      ((ManagedPool) pool).resize(random.nextInt(max + 1), max);
    }
  }

  private void attempt(Runnable call) {
    try {
      call.run();
    } catch (Throwable thrown) {
      count(thrown);
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // One writer.
  private void count(Throwable thrown) {
    if (thrown instanceof OutOfMemoryError) {
      outOfMemory++;
    } else if (thrown instanceof StackOverflowError) {
      overflows++;
    } else {
      note(thrown);
    }
  }

  private static void note(Throwable thrown) {
    if (thrown != null) {
      Faults.reportUnlessPlanned(thrown);
    }
  }

  void awaitReadyForFullHeap() {
    Await.await(readyForFullHeap);
  }

  int callsLeft() {
    return tasks.size() - progress;
  }

  /** Lets the caller offer this many tasks from now on. */
  void allowCalls(int calls) {
    allowed = tasks.size() - Math.max(0, callsLeft() - calls);
  }

  void heapIsFree() {
    heapIsFree = true;
  }

  /** Ends the pool, throws if any task is not accounted for, and returns how many there were. */
  int endAndAudit() throws InterruptedException {
    if (!pool.isShutdown()) {
      int before = ticks.get();
      if (pool instanceof MillraceScheduler && !plan.has(Trait.RUN_TIMEOUT)) {
        Await.eventually("the periodic task runs in " + this, () -> ticks.get() > before);
      }
      // Every task must get its turn while the pool runs, and not only through the shutdown.
      Await.untilAsserted(() -> tasks.forEach(task -> audit(task, false)));
    }
    boolean endedEarly = pool.isShutdown();
    if (!endedEarly) {
      pool.shutdown();
    }
    check(pool.awaitTermination(Soak.HANG.toMillis(), MILLISECONDS), "It hangs: " + this);
    Await.untilAsserted(() -> threads.checkAllEnded(this));

    int offered = 0;
    int ran = 0;
    for (Task parent : tasks) {
      for (Task task = parent; task != null; task = task.child) {
        // A builder's scheduler cancels at shutdown the timers that are not yet due.
        audit(task, plan.door() == Plan.Door.SCHEDULER_BUILDER && (endedEarly || task != parent));
        offered += task.offered ? 1 : 0;
        ran += task.runs.get();
      }
    }
    PoolStats stats = target.stats().get();
    check(stats.threads() == 0 && stats.queued() == 0, "It is not at rest: " + this);
    if (lane != null) {
      LanesValidator.validateTerminated(Internals.find(lane, LaneRegistry.class));
    }
    long ended = stats.succeeded() + stats.failed() + stats.cancelled();
    check(ended >= ran, ran + " tasks ran, but fewer are counted in " + this);
    return offered;
  }

  private void audit(Task task, boolean mayBeCancelled) {
    int runs = task.runs.get();
    require(runs <= (task.refused ? 0 : 1), "has more than one outcome", task);
    if (!task.accepted) {
      return;
    }
    Future<?> future = task.future;
    if (future == null) {
      // A scheduler keeps such a task in a future of its own, which can time out as it starts.
      require(runs == 1 || (plan.hasTimers() && plan.has(Trait.RUN_TIMEOUT)), "was lost", task);
      return;
    }
    if (!future.isDone()) {
      Object inner = future instanceof CompletableFuture ? Internals.read(future, "task") : future;
      require(false, "has a future that hangs, " + inner, task);
    }
    if (future.isCancelled()) {
      require(task.cancelTried || mayBeCancelled, "was cancelled for no reason", task);
    } else if (runs == 0) {
      boolean hasDeadline =
          task.call == 3 || plan.has(Trait.QUEUE_TIMEOUT) || plan.has(Trait.RUN_TIMEOUT);
      Throwable failure = failureOf(future);
      boolean timedOut = hasDeadline && failure instanceof TimeoutException;
      require(timedOut || isFromPoppedFrames(failure), "never ran, but has " + failure, task);
    }
  }

  /** The JVM can pop a task's frames before its first line. Any other lack of heap must wait. */
  private static boolean isFromPoppedFrames(Throwable failure) {
    return failure instanceof OutOfMemoryError
        && String.valueOf(failure.getMessage())
            .matches(".*(failed reallocation of scalar replaced objects|the task was running)");
  }

  private static Throwable failureOf(Future<?> future) {
    try {
      future.get();
      return null;
    } catch (ExecutionException e) {
      return e.getCause();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private static void require(boolean condition, String otherwise, Task task) {
    if (!condition) {
      throw new AssertionError("A task " + otherwise + ": " + task, Faults.first());
    }
  }

  @Override
  public String toString() {
    return "%s\n%s\n%s\n%s\nIts caller made %s calls; %s overflowed and %s ran out of memory."
        .formatted(plan, pool, target.stats().get(), lane, progress, overflows, outOfMemory);
  }
}
