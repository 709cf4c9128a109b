package dev.millrace.engine.sizing;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.helper.Helpers;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.helper.SingleFlight;
import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.queue.QueueState;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.PoolCounters;
import dev.millrace.engine.sizing.DecisionLog.Entry;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.PooledRegistry;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.sizing.Bounds;
import dev.millrace.internal.sizing.Controller;
import dev.millrace.internal.sizing.Decision;
import dev.millrace.internal.sizing.Sample;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.policy.Growth;
import dev.millrace.stats.SizingAdvice;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Connects a pool to the sizing {@link Controller}, or on a fixed pool only observes.
 *
 * <p>The housekeeper's ticks take the regular samples. While the controller may want more threads,
 * a submitter whose task has to wait requests an early sample, so that the task need not wait for a
 * tick. The monitor guards the sampler and the controller. A new limit is applied outside the
 * monitor, since that starts threads.
 */
public final class Sizer {
  /** A nearly idle fixed pool is not sampled for this many ticks, to save CPU. */
  private static final int QUIET_TICKS = 6;

  private final LiveConfig config;
  private final RunState state;
  private final Maintenance maintenance;
  private final QueueState queue;
  private final WorkerPool workers;
  private final EventDispatcher events;
  private final WorkerRegistry registry;
  private final PoolCounters counters;
  private final Kinds kinds;

  /** Null in a pool that never isolates a kind, such as one that runs its tasks by priority. */
  private final @Nullable Supplier<KindLanes> kindLanes;

  /** The initial thread limit of a self-sizing pool. */
  private final int startThreads;

  private final DecisionLog decisions;

  /** Takes early samples and applies new limits. Each run ends with {@link #planNextSample}. */
  private final SingleFlight helper;

  // Made on first use, so that a new pool is small.
  private @Nullable Sampler sampler;
  private @Nullable Controller controller;
  private @Nullable KindIsolation isolation;

  // Written under the monitor.
  private volatile int wantedLimit;
  private volatile boolean atRest = true;

  /**
   * Whether the pool is throttled, or the last sample left tasks waiting and the limit no higher.
   */
  private volatile boolean holdsLimit;

  /** MAX_VALUE while submitters must call {@link #taskQueued}, and otherwise 0. */
  private volatile int alertBelow;

  /** Whether the controller wants a sample before the next tick, if a task waits. */
  private volatile boolean wantsEarlySample = true;

  /** The {@code nanoTime} before which an early sample would be of no use. */
  private volatile long nextSampleAt = System.nanoTime();

  /** Used only in a fixed pool, and so only by the housekeeper. */
  private int ticksToSkip;

  public Sizer(
      PoolOptions options,
      LiveConfig config,
      RunState state,
      Maintenance maintenance,
      Helpers helpers,
      QueueState queue,
      WorkerRegistry registry,
      WorkerPool workers,
      PoolCounters counters,
      EventDispatcher events,
      Kinds kinds,
      @Nullable Supplier<KindLanes> kindLanes) {
    this.kinds = kinds;
    this.kindLanes = kindLanes;
    this.config = config;
    this.state = state;
    this.maintenance = maintenance;
    this.queue = queue;
    this.registry = registry;
    this.workers = workers;
    this.counters = counters;
    this.events = events;
    this.startThreads = options.threadsPerCpu * Runtime.getRuntime().availableProcessors();
    this.decisions =
        new DecisionLog(config.traits.name(), helpers.reports, events, options.onSizing);
    this.helper = new SingleFlight(helpers.threadStarter);
    if (sizesItself()) {
      publish(config.get());
      alertBelow = Integer.MAX_VALUE;
    }
  }

  /** Initializes what a sample needs. At a first tick, the heap could be filling up. */
  public static void preload() {
    Preload.initialize(Decision.Cause.class, Instant.class, Clock.class);
    var unused = Long.valueOf(0); // The JDK fills its cache of boxes on first use.
  }

  /** Returns the number of workers below which a submitter must call {@link #taskQueued}. */
  public int alertBelow() {
    return alertBelow;
  }

  /** Returns whether a backlog is likely to get more threads in a moment. */
  public boolean isAboutToGrow() {
    PoolConfig now = config.get();
    return now.autoSize && now.limit < now.max && !holdsLimit;
  }

  /** Called when a task was queued in a pool at its limit. It does not block. */
  public void taskQueued() {
    if (alertBelow == 0) {
      return;
    }
    if (!wantsEarlySample) {
      alertBelow = 0;
    } else if (queue.backlog() > 0) {
      requestSample();
    }
  }

  /** One tick of the housekeeper, which must not block or run the user's code. */
  public void tick() {
    if (ticksToSkip > 0 && !sizesItself()) {
      ticksToSkip--;
      return;
    }
    if (config.get().virtualThreads) {
      return; // There is no size to find, and a sample looks at every thread.
    }
    if (state.isTerminated() || helper.isPending()) {
      // If the helper is blocked in the thread factory, a new limit could not be applied either.
      return;
    }
    sampleAndDecide();
    if (isLimitStale() || isIsolating()) {
      helper.request(0, this::applyLimit, this::planNextSample);
    } else {
      planNextSample();
    }
  }

  /**
   * Publishes settings with their self-sizing limit, and returns the old config. It holds the
   * monitor, or a concurrent sample could combine the new mode with the old sizes.
   */
  public synchronized PoolConfig publish(PoolConfig wanted) {
    if (wanted.autoSize != sizesItself()) {
      sampler = null;
      atRest = true;
    }
    if (atRest) {
      controller = null;
      wantedLimit = wanted.autoSize ? bounds(wanted, wanted.queueCapacity, 1).start() : 0;
    }
    return config.replace(wanted, wantedLimit);
  }

  /** Recomputes and applies the limit after a change of settings. */
  public void settingsChanged() {
    if ((sizesItself() || isIsolating()) && !state.isTerminated()) {
      sampleAndDecide();
      maintenance.request();
    }
    applyLimit();
    planNextSample();
  }

  /** Returns whether the housekeeper must go on ticking although the pool is idle. */
  public boolean needsTicks() {
    return !state.isTerminated() && (!atRest || isLimitStale() || isIsolating());
  }

  public void close() {
    decisions.close();
  }

  /** Returns the size that the pool should have, and why. */
  public synchronized SizingAdvice advice() {
    if (config.get().virtualThreads) {
      int limit = config.get().limit;
      boolean waits = queue.backlog() > 0 && state.workers() >= limit;
      return Advisor.forVirtualThreads(config.traits.name(), limit, waits);
    }
    Sampler seen = sampler();
    List<Entry> entries = decisions.entries();
    Entry last = entries.isEmpty() ? null : entries.get(entries.size() - 1);
    PoolConfig now = config.get();
    // The JDK's scheduler, and a pool with an unbounded queue, never get to their maximum.
    int reached = Math.max(Math.max(now.core, registry.threadCount()), 1);
    int size = sizesItself() ? now.limit : Math.min(reached, now.max);
    return seen.work.advice(
        config.traits.name(),
        sizesItself(),
        now.limit,
        size,
        seen.cpus(),
        last != null && sizesItself() && last.stillStands(seen, now) ? last.verdict() : null,
        entries.stream().map(entry -> entry.published(config.traits.name())).toList());
  }

  private boolean sizesItself() {
    return config.get().autoSize;
  }

  private Sampler sampler() {
    if (sampler == null) {
      sampler = new Sampler(config, state, queue, (PooledRegistry) registry, counters);
    }
    return sampler;
  }

  /** Takes a sample and passes it to the controller. */
  private synchronized void sampleAndDecide() {
    Sample sample = sampler().sample(heldByLimit());
    if (!sizesItself()) {
      if (isolation != null) {
        isolation.stop();
      }
      ticksToSkip = sample.busy() == 0 && !sampler().isMetering() ? QUIET_TICKS : 0;
      return;
    }
    Bounds bounds = bounds(config.get(), queue.capacity(), sampler().cpus());
    if (controller == null) {
      controller = new Controller(bounds, new SplittableRandom());
    }
    // If next() throws, the controller may be inconsistent, so the next sample creates a new one.
    Controller deciding = controller;
    controller = null;
    int before = deciding.limit();
    Decision decision = deciding.next(sample, bounds);
    holdsLimit = deciding.isThrottled() || (sample.isBacklogged() && deciding.limit() <= before);
    controller = deciding;
    int reserve = isolateKinds(sample, deciding.limit(), bounds.max());
    wantedLimit = (int) Math.min((long) deciding.limit() + reserve, bounds.max());
    atRest = deciding.isAtRest();
    if (decision != null) {
      decisions.add(new Entry(Instant.now(), decision, bounds.cpus(), bounds.max()));
    }
  }

  /** Returns how many threads the pool may have beyond the controller's limit. */
  private int isolateKinds(Sample sample, int limit, int max) {
    if (kindLanes == null) {
      return 0;
    }
    isolation = isolation != null ? isolation : new KindIsolation(kinds, registry, kindLanes.get());
    isolation.next(sample, limit, max);
    return isolation.reserve();
  }

  /** Returns whether kinds are being limited, or watched for that. */
  private boolean isIsolating() {
    return kinds.classifiesAll;
  }

  private int heldByLimit() {
    return isolation == null ? 0 : isolation.heldByLimit();
  }

  /** Arranges the early sample that the controller wants, if any. */
  private synchronized void planNextSample() {
    long pause = controller == null ? 0 : Math.round(controller.pauseSeconds() * 1e9);
    wantsEarlySample = sizesItself() && pause < Maintenance.TICK_NANOS;
    nextSampleAt = System.nanoTime() + Math.min(pause, Maintenance.TICK_NANOS);
    // Set even if no sample is wanted, so that the JIT compiler keeps the submitters' slow path.
    alertBelow = sizesItself() ? Integer.MAX_VALUE : 0;
    // A submitter queues its task and then reads alertBelow, and we do the reverse. So either it
    // requests a sample, or we see its task.
    if (wantsEarlySample
        && (waitsForLimit() || (controller != null && controller.isFollowingSurge()))) {
      requestSample();
    }
  }

  private boolean waitsForLimit() {
    return (queue.backlog() > 0 && !workers.needsWorker()) || heldByLimit() > 0;
  }

  private Bounds bounds(PoolConfig settings, int capacity, int cpus) {
    // A pool with no measurements must not refuse a burst that its maximum would have taken, so the
    // initial limit covers the part of the burst that the queue cannot hold.
    int queued = settings.growth == Growth.THREADS_FIRST ? capacity : 0;
    return new Bounds(
        settings.core,
        settings.max,
        Math.max(startThreads, settings.max - queued),
        cpus,
        settings.maxQueueDelayNanos / 1e9);
  }

  private void requestSample() {
    StackGuard.checkForSection();
    alertBelow = 0;
    if (state.isTerminated()) {
      return;
    }
    try {
      long delay = Math.max(nextSampleAt - System.nanoTime(), 0);
      helper.request(delay, this::sampleEarly, this::planNextSample);
    } catch (Throwable noHeapOrStack) {
      maintenance.request(); // The ticks go on.
    }
  }

  private void sampleEarly() {
    if (!state.isTerminated()) {
      sampleAndDecide();
      applyLimit();
    }
  }

  private boolean isLimitStale() {
    return config.get().autoLimit != wantedLimit;
  }

  /** Applies the controller's limit. It may start threads, and so run user code. */
  private void applyLimit() {
    assert !Thread.holdsLock(this);
    // Loop, so that the slower of two racing threads cannot leave an old limit in force.
    while (isLimitStale()) {
      PoolConfig before = config.setAutoLimit(wantedLimit);
      events.flight.resized(before, config.get(), "self-sizing");
      workers.limitChanged(before);
    }
    Lanes lanes = queue.lanes();
    if (lanes != null) {
      lanes.signalIfRunnable(); // A lane's share of the threads may have risen.
    }
  }
}
