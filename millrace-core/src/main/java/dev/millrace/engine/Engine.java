package dev.millrace.engine;

import dev.millrace.engine.admission.Admission;
import dev.millrace.engine.admission.OverloadHandler;
import dev.millrace.engine.admission.Placement;
import dev.millrace.engine.admission.PoolTaskOwner;
import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.execution.TaskCanceller;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.execution.TaskRunner;
import dev.millrace.engine.future.Batches;
import dev.millrace.engine.future.Submissions;
import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.engine.helper.Helpers;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.helper.PoolReaper;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.helper.VirtualThreadFactory;
import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.queue.ChannelTaskQueue;
import dev.millrace.engine.queue.DirectAccess;
import dev.millrace.engine.queue.ForeignTaskQueue;
import dev.millrace.engine.queue.PoolQueue;
import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.queue.TaskRemoval;
import dev.millrace.engine.queue.WorkerStarter;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.engine.report.PoolCounters;
import dev.millrace.engine.report.PoolLog;
import dev.millrace.engine.report.Timings;
import dev.millrace.engine.schedule.TimerGrowth;
import dev.millrace.engine.schedule.TimerQueueView;
import dev.millrace.engine.schedule.TimerTaskQueue;
import dev.millrace.engine.schedule.Timers;
import dev.millrace.engine.sizing.KindLanes;
import dev.millrace.engine.sizing.Sizer;
import dev.millrace.engine.stage.Stages;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.engine.task.Contexts;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.engine.task.WrapperTracker;
import dev.millrace.engine.tuning.Tuning;
import dev.millrace.engine.worker.PooledRegistry;
import dev.millrace.engine.worker.VirtualRegistry;
import dev.millrace.engine.worker.WorkerFactory;
import dev.millrace.engine.worker.WorkerPool;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.timer.Advancer;
import dev.millrace.internal.timer.ManualTime;
import dev.millrace.policy.ContextPropagator;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Wires the parts of one pool together, from the bottom up. Both public pool classes hold one.
 *
 * <p>Each part gets what it calls through its constructor. Calls from a lower part to a higher one
 * go through {@link Upcalls}, and none is made before the first task is submitted.
 */
public final class Engine {
  private static final AtomicLong LAST_ID = new AtomicLong();

  // For the public classes.
  public final long id = warmUpAndGetId();
  public final PoolTraits traits;
  public final PoolHooks hooks;
  public final LiveConfig config;
  public final RunState state = new RunState();
  public final EventDispatcher events;
  public final Timings timings;
  public final WrapperTracker wrappers;
  public final BlockingQueue<Runnable> queueView;
  public final TaskRemoval removal;
  public final WorkerFactory factory;
  public final WorkerPool workers;
  public final Sizer sizer;
  public final Admission admission;
  public final Submissions submissions;
  public final Tuning tuning;
  public final Shutdown shutdown = new Shutdown(this);

  /** Null unless the pool is a scheduler. */
  public final @Nullable Timers timers;

  // For the rest of this package.
  final TerminationGuard guard;
  final Maintenance maintenance;
  final Helpers helpers;
  final PoolLog log;
  final PoolCounters counters = new PoolCounters();
  final FailureReporter failures;
  final TaskCanceller canceller;
  final TaskCompletion completion;
  final TaskQueue queue;
  final Kinds kinds = new Kinds();
  final WorkerRegistry registry;
  final NestedWaits nestedWaits;
  final Termination termination = new Termination(this);

  /** Null unless the pool is on a manual clock, which holds this weakly. */
  final @Nullable ClockedPool clock;

  private final @Nullable ManualTime time;
  private final TaskOwner owner;
  final Placement placement;

  // Created on first use. If two threads race, each may safely use its own instance.
  private volatile @Nullable Batches batches;
  private volatile @Nullable Stages stages;

  /** Created on first use, under this object's monitor. */
  private volatile @Nullable LaneParts lanes;

  public Engine(PoolOptions options, PoolHooks hooks) {
    PoolConfig initial =
        options.beforeBuild == null ? options.config : options.beforeBuild.apply(options.config);
    Upcalls upcalls = new Upcalls();
    this.hooks = hooks;
    traits = initial.traits;
    config = new LiveConfig(initial);
    if (initial.virtualThreads) {
      Preload.beforeFirstUse(VirtualRegistry.class);
    }
    registry =
        initial.virtualThreads ? VirtualRegistry.create(state, kinds) : new PooledRegistry(state);
    guard = new TerminationGuard(state, upcalls);
    maintenance = new Maintenance(upcalls);
    Advancer advancer = options.advancer;
    time = advancer == null ? null : advancer.time;
    helpers = new Helpers(traits.name(), guard, maintenance, upcalls, time);

    log = new PoolLog(traits, maintenance);
    events = new EventDispatcher(traits, registry, log, options.onFailure);
    failures = new FailureReporter(traits, events, log, counters, helpers);
    timings = new Timings(traits, events);

    wrappers = new WrapperTracker(traits, hooks.isSubclassed());
    canceller = new TaskCanceller(wrappers, events, log);
    completion = new TaskCompletion(counters, events, canceller, guard, helpers.callbacks);
    TaskRunner runner =
        new TaskRunner(
            config, hooks, wrappers, timings, kinds, failures, helpers.deadlines, registry);

    DirectAccess directAccess = new DirectAccess(traits, completion, upcalls);
    BlockingQueue<Runnable> view =
        options.queue != null || traits.isScheduler()
            ? options.queue
            : ChannelTaskQueue.newWorkQueue(initial, directAccess);
    if (view == null) {
      TimerGrowth growth =
          new TimerGrowth(
              config, state, maintenance, helpers.threadStarter, registry, upcalls, options.clock);
      queue = new TimerTaskQueue(growth, initial.queueCapacity);
    } else if (traits.queueKind() == PoolTraits.QueueKind.WORK_QUEUE) {
      queue = new PoolQueue(new ChannelTaskQueue(view, timings));
    } else {
      queue = new PoolQueue(new ForeignTaskQueue(view, state, wrappers, timings, kinds));
    }
    removal = new TaskRemoval(queue, wrappers, completion, guard);

    ThreadFactory threads =
        options.threadFactory != null
            ? options.threadFactory
            : initial.virtualThreads
                ? VirtualThreadFactory.numbered(traits.name())
                : CleanThreadFactory.numbered(traits.name(), Boolean.TRUE.equals(initial.daemon));
    factory =
        new WorkerFactory(
            threads,
            options.threadFactory == null,
            hooks,
            guard,
            log,
            traits.single() ? shutdown::shutdown : null);
    workers =
        new WorkerPool(
            config,
            state,
            guard,
            maintenance,
            queue,
            registry,
            factory,
            runner,
            completion,
            events);
    boolean isolatesKinds =
        traits.queueKind() == PoolTraits.QueueKind.WORK_QUEUE && !initial.byPriority;
    sizer =
        new Sizer(
            options,
            config,
            state,
            maintenance,
            helpers,
            queue,
            registry,
            workers,
            counters,
            events,
            kinds,
            isolatesKinds ? upcalls : null);
    nestedWaits =
        new NestedWaits(
            config,
            state,
            helpers.threadStarter,
            queue,
            registry,
            workers,
            factory,
            wrappers,
            completion);

    owner =
        new PoolTaskOwner(
            hooks.overridesHooks(), failures, queue, removal, registry, nestedWaits, time);
    placement =
        new Placement(
            config, state, guard, maintenance, queue, workers, sizer, nestedWaits, registry);
    OverloadHandler overload =
        new OverloadHandler(
            config,
            state,
            guard,
            helpers.callbacks,
            wrappers,
            runner,
            completion,
            queue,
            placement,
            hooks,
            timings,
            canceller,
            time);
    ContextPropagator propagator =
        options.propagators.isEmpty() ? null : Contexts.combine(options.propagators);
    admission =
        new Admission(
            hooks,
            config,
            propagator,
            helpers.deadlines,
            timings,
            kinds,
            wrappers,
            owner,
            completion,
            queue,
            removal,
            nestedWaits,
            placement,
            overload);

    submissions = new Submissions(traits, hooks, wrappers, owner);
    tuning = new Tuning(options, config, state, log, events, queue, workers, sizer);
    if (view == null) {
      timers =
          new Timers(
              options,
              hooks,
              state,
              guard,
              log,
              counters,
              wrappers,
              owner,
              completion,
              (TimerTaskQueue) queue,
              registry,
              workers,
              admission);
      queueView = new TimerQueueView(timers, removal, directAccess);
    } else {
      timers = null;
      queueView = view;
    }
    if (traits.single()) {
      Preload.beforeFirstUse(PoolReaper.class);
      hooks.holdWeakly();
    }
    if (options.queue != null) {
      warnIfMaximumIsOutOfReach(initial);
    }
    clock = advancer == null ? null : new ClockedPool(this, advancer);
    if (clock != null) {
      clock.attach();
    }
  }

  /** The first field's initializer, so that heap and stack are checked before any part is made. */
  private static long warmUpAndGetId() {
    Warmup.once();
    return nextId();
  }

  /** Returns an id for a new pool, whether it has an engine or is only watched. */
  public static long nextId() {
    return LAST_ID.incrementAndGet();
  }

  private void warnIfMaximumIsOutOfReach(PoolConfig sizes) {
    if (sizes.max > Math.max(sizes.core, 1) && queue.capacity() == Integer.MAX_VALUE) {
      log.warn(
          PoolLog.Topic.SETTINGS,
          "has an unbounded queue, so its maximum of "
              + sizes.max
              + " threads can never be reached: it grows past its core size of "
              + sizes.core
              + " only when the queue is full. Bound the queue, or use the builder.");
    }
  }

  public void renewThreads() {
    workers.renewThreads();
    nestedWaits.stopIdleSpares();
  }

  public Snapshots snapshots() {
    return new Snapshots(this);
  }

  public Batches batches() {
    Batches made = batches;
    if (made == null) {
      made = batches(submissions);
      batches = made;
    }
    return made;
  }

  /** Returns the bulk calls of the pool or of one of its lanes. */
  public Batches batches(Submissions target) {
    return new Batches(
        config, admission.propagator, state, registry, nestedWaits, placement, target, time);
  }

  /** Returns the parts for lanes. A scheduler has none, and must not call this. */
  public LaneParts lanes() {
    LaneParts made = lanes;
    if (made != null) {
      return made;
    }
    LaneParts.preload();
    StackGuard.checkForSlowPath();
    synchronized (this) {
      made = lanes == null ? new LaneParts(this, (PoolQueue) queue) : lanes;
      lanes = made;
      return made;
    }
  }

  /** Returns the lanes, or null if the pool has never had one. */
  @Nullable LaneRegistry laneRegistry() {
    return queue instanceof PoolQueue pool ? pool.registry() : null;
  }

  public Stages stages() {
    Stages made = stages;
    if (made == null) {
      made = new Stages(state, helpers, owner, completion, submissions);
      stages = made;
    }
    return made;
  }

  /** Forwards calls from the lower parts to the parts that are constructed after them. */
  private final class Upcalls
      implements TerminationGuard.Terminator,
          Maintenance.Ticker,
          Helpers.ErrorHandler,
          WorkerStarter,
          Supplier<KindLanes> {
    /** Created at the first tick, and written only by the housekeeper. */
    private @Nullable MaintenanceTick ticks;

    @Override
    public void terminateIfDrained() {
      termination.terminateIfDrained();
    }

    @Override
    public void tick() {
      if (ticks == null) {
        ticks = new MaintenanceTick(Engine.this);
      }
      ticks.run();
    }

    @Override
    public boolean needsTicks() {
      return failures.hasUnwritten()
          || (!state.isTerminated() && (ticks == null || ticks.isPoolBusy()));
    }

    @Override
    public void flushAtExit() {
      failures.flushAtExit();
    }

    @Override
    public void helperFailed(Throwable failure) {
      events.userCodeThrew("A notification", failure);
    }

    @Override
    public KindLanes get() {
      return new KindLanes((PoolQueue) queue, kinds, wrappers, () -> lanes().registry);
    }

    @Override
    public void startMissingWorkers() {
      workers.startMissingWorkers();
    }

    @Override
    public boolean tryStartWorker(int limit) {
      return workers.tryStartWorker(limit);
    }
  }
}
