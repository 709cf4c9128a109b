package dev.millrace.engine;

import dev.millrace.queue.WorkQueue;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The parts of one pool, wired together. Both public pool classes hold one.
 *
 * <p>A task comes in through {@link Admission}, waits in the {@link TaskQueue}, is taken by a
 * {@link Worker} and is run by {@link TaskRunner}. If it does not fit, it goes to {@link Overflow};
 * if it leaves the queue without running, through {@link Departures}.
 */
public final class Engine {
  private static final AtomicLong MADE = new AtomicLong();

  public final long id = MADE.incrementAndGet();
  public final String name;
  public final Admission admission;
  public final Overflow overflow;
  public final Departures departures;
  public final Crew crew;
  public final Lifecycle lifecycle;
  public final Figures figures;
  public final Submissions submissions;
  public final Batches batches;
  public final Sizer sizer;
  public final Tuning tuning;
  public final Timings timings;
  public final Audience audience;

  final boolean safeChoices;
  final RunState state = new RunState();
  final Roster roster = new Roster();
  final TaskQueue queue;
  final TaskRunner runner;
  final Pairing pairing = new Pairing();
  final Decorators decorators;
  final BareContexts bareContexts = new BareContexts(this);
  final NestedWaits nestedWaits;
  final Failures failures;
  final PoolLog log;
  final Watch watch;

  // Four notifiers, each without a thread until it is needed, so that no kind of work waits for
  // another kind's user code.

  /** Fires deadlines, and passes on whatever may be slow. */
  final Notifier alarms;

  /** Starts threads. */
  final Notifier errands;

  /** Runs the callbacks of futures that have timed out. */
  final Notifier callbacks;

  /** Calls the listener and the log for time-outs and for the housekeeper. */
  final Notifier reports;

  /** Weak after termination, so that a future which somebody keeps does not keep the pool. */
  private final WeakReference<Host> host;

  private @Nullable Host liveHost;

  // The parts keep the reference and use it only once a task arrives.
  Engine(Setup setup, Host host, Function<Engine, TaskQueue> newQueue) {
    Preload.once();
    this.name = setup.name;
    this.liveHost = host;
    this.host = new WeakReference<>(host);
    this.safeChoices = setup.safeChoices;
    this.decorators = new Decorators(host.isSubclassed());
    this.queue = newQueue.apply(this);
    this.log = new PoolLog(this);
    this.audience = new Audience(this);
    this.timings = new Timings(this);
    this.watch = new Watch(this);
    this.alarms = new Notifier(this);
    this.errands = new Notifier(this);
    this.reports = new Notifier(this);
    this.callbacks = new Notifier(this);
    this.figures = new Figures(this);
    this.failures = new Failures(this, setup.onFailure);
    this.crew = new Crew(this, setup);
    this.lifecycle = new Lifecycle(this);
    this.runner = new TaskRunner(this, setup.runTimeoutNanos);
    this.admission = new Admission(this, setup);
    this.overflow = new Overflow(this, setup);
    this.departures = new Departures(this);
    this.nestedWaits = new NestedWaits(this, setup.single);
    this.submissions = new Submissions(this);
    this.batches = new Batches(this);
    this.sizer = new Sizer(this, setup);
    this.tuning = new Tuning(this, setup);
  }

  /** Returns an engine that works on the caller's queue. */
  public static Engine withQueue(Setup setup, Host host, BlockingQueue<Runnable> queue) {
    Engine engine;
    if (Objects.requireNonNull(queue, "workQueue") instanceof WorkQueue<Runnable> ours) {
      engine = new Engine(setup, host, unused -> new ChannelTaskQueue(ours));
    } else {
      setup.queueKind = Setup.QueueKind.FOREIGN;
      engine = new Engine(setup, host, parts -> new ForeignTaskQueue(parts, queue));
    }
    Sizes sizes = setup.sizes;
    if (sizes.max() > Math.max(sizes.core(), 1) && engine.queue.capacity() == Integer.MAX_VALUE) {
      engine.log.warn(
          PoolLog.Topic.SETTINGS,
          "has an unbounded queue, so its maximum of "
              + sizes.max()
              + " threads can never be reached: it grows past its core size of "
              + sizes.core()
              + " only when the queue is full. Bound the queue, or use the builder.");
    }
    return engine;
  }

  /** Returns an engine with a queue of its own. */
  public static Engine withCapacity(Setup setup, Host host) {
    return new Engine(
        setup,
        host,
        engine ->
            ChannelTaskQueue.create(setup.queueCapacity, setup.byPriority, new DirectUse(engine)));
  }

  /** Returns the queue as users see it. */
  public BlockingQueue<Runnable> queueView() {
    return queue.view();
  }

  /** Returns the pool. It can be gone only under a submission that was its very last use. */
  Host host() {
    Host live = liveHost;
    Host found = live != null ? live : host.get();
    if (found == null) {
      throw new RejectedExecutionException(label() + " refused a task: it is shut down.");
    }
    return found;
  }

  List<Notifier> notifiers() {
    return List.of(alarms, errands, callbacks, reports);
  }

  void releaseHost() {
    liveHost = null;
  }

  /** Runs the user's code here, or if this is the alarm thread, soon and before termination. */
  void offAlarmThread(Notifier instead, Runnable userCode) {
    if (!alarms.isCurrentThread()) {
      userCode.run();
      return;
    }
    instead.post(userCode);
  }

  /** Returns how every message about this pool begins. */
  String label() {
    return "Pool \"" + name + "\"";
  }

  /** Interrupts a thread, which may be of a user's class and throw. */
  void interrupt(Thread thread) {
    try {
      thread.interrupt();
    } catch (Throwable failure) {
      log.warn(PoolLog.Topic.THREADS, () -> "could not interrupt a thread.", failure);
    }
  }
}
