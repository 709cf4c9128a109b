package dev.millrace.engine;

import dev.millrace.internal.queue.Patience;
import dev.millrace.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One thread's life in a pool: take a task, run it, and again.
 *
 * <pre>
 * NEW       to BUSY           its thread has started
 * NEW       to ABORTED        starting the thread failed
 * BUSY      to WAITING        it is about to block in the queue
 * WAITING   to INTERRUPTING   somebody is waking it; only that thread moves it back
 * WAITING   to BUSY           it has left the queue
 * </pre>
 *
 * <p>A wake-up interrupts only a WAITING worker, and the worker cannot become BUSY until it has
 * been delivered, so none reaches a task. While tasks keep coming, the phase does not change at
 * all.
 */
final class Worker implements Runnable {
  private static final int NEW = 0;
  private static final int BUSY = 1;
  private static final int WAITING = 2;
  private static final int INTERRUPTING = 3;
  private static final int ABORTED = 4;

  /** After shutdown, a user may empty the queue without our knowing; this is how soon we notice. */
  private static final long SHUTDOWN_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The least wait of a worker that timed out but had to stay, however short the keep-alive. */
  private static final long MIN_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private static final ThreadLocal<Worker> CURRENT = new ThreadLocal<>();
  private static final VarHandle PHASE = Fields.handle(MethodHandles.lookup(), "phase", int.class);
  private static final VarHandle ENTRY =
      Fields.handle(MethodHandles.lookup(), "entry", Runnable.class);

  final Engine engine;

  /** 0 for a worker; for a stand-in, how many waits deep it was lent. */
  final int depth;

  final int generation;

  private volatile int phase = NEW;
  private volatile @Nullable Thread thread;
  private Roster.@Nullable Seat seat;

  /** What it is running, or is about to. Written by this worker; others only glance at it. */
  private @Nullable Runnable entry;

  /** Whether the queue counts it as idle. Written by this worker; others only glance at it. */
  private boolean ready;

  /** The mark of the task that it has just taken from a user's queue. This worker's own. */
  QueueMarks.@Nullable Mark leftQueue;

  private final long madeAt = System.nanoTime();

  /** Creates a worker. With no first entry, the caller has declared it ready. */
  Worker(Engine engine, @Nullable Runnable firstEntry, int depth) {
    this.engine = engine;
    this.entry = firstEntry;
    this.ready = firstEntry == null;
    this.depth = depth;
    this.generation = engine.crew.sizes().generation();
  }

  /** Returns the calling thread's worker, of whatever pool. */
  static @Nullable Worker current() {
    return CURRENT.get();
  }

  /** Returns the calling thread's worker if it belongs to the given pool. */
  static @Nullable Worker current(Engine engine) {
    Worker worker = CURRENT.get();
    return worker != null && worker.engine == engine ? worker : null;
  }

  /** Starts the thread. If this throws, the worker is off the roster and will never run a task. */
  void start(Thread newThread) {
    if (newThread.getState() != Thread.State.NEW) {
      throw new IllegalThreadStateException(
          "The thread factory returned a thread that was already started");
    }
    seat = engine.roster.add(this);
    thread = newThread;
    try {
      newThread.start();
    } catch (Throwable failure) {
      if (PHASE.compareAndSet(this, NEW, ABORTED)) {
        leaveRoster();
        throw failure;
      }
    }
  }

  /** Returns whether its thread ended before it got here, in code that a factory put round us. */
  boolean isStillborn() {
    Thread started = thread;
    return phase == NEW && started != null && started.getState() == Thread.State.TERMINATED;
  }

  /** Gives a stillborn worker's first task another thread, or if there is none to run, ends it. */
  void reviveIfStillborn() {
    if (!isStillborn()) {
      return;
    }
    engine.log.warn(
        PoolLog.Topic.THREADS, "could not start a thread: it died in its factory's code.");
    Runnable first = entry;
    if (first == null || engine.state.state() >= RunState.STOP) {
      phase = ABORTED;
      if (first != null) {
        engine.figures.count(Count.DROPPED);
        engine.departures.drop(first, "its thread never started");
      }
      engine.crew.exit(this, true);
      return;
    }
    Thread dead = thread;
    try {
      Thread fresh = Objects.requireNonNull(engine.crew.threadFactory().newThread(this));
      thread = fresh;
      fresh.start();
    } catch (Throwable again) {
      thread = phase == NEW ? dead : thread; // The housekeeper will find it stillborn again.
    }
  }

  @Override
  public void run() {
    // A factory may have started the thread by itself, or its start() may have thrown.
    if (thread != Thread.currentThread() || !PHASE.compareAndSet(this, NEW, BUSY)) {
      return;
    }
    boolean crashed = true;
    try {
      CURRENT.set(this);
      engine.roster.noteSize();
      engine.watch.ensureWatched();
      if (entry != null && engine.queue instanceof ForeignTaskQueue && Timings.ON) {
        engine.timings.waited(System.nanoTime() - madeAt, 1); // It never met the queue's marks.
      }
      Runnable next = entry != null ? entry : take();
      while (next != null) {
        next = runAndTakeNow(next);
        if (next == null && !isStandIn()) {
          next = take();
        }
      }
      crashed = false;
    } catch (Throwable failure) {
      engine.failures.escaped("A worker", failure);
    } finally {
      CURRENT.remove();
      engine.crew.exit(this, crashed);
    }
  }

  /** The fast path: runs an entry, and returns the next if there is one to be had at once. */
  private @Nullable Runnable runAndTakeNow(Runnable current) {
    // Clear first, then look: shutdownNow sets the state and then interrupts, so its interrupt is
    // either still to come or restored here. Any other was meant for an earlier task.
    Thread.interrupted();
    if (engine.state.state() >= RunState.STOP) {
      Thread.currentThread().interrupt();
    }
    Count outcome = engine.runner.runOnWorker(current);
    ENTRY.setOpaque(this, null);
    // Read before the count: a volatile read just after a volatile write has to wait for it.
    boolean carriesOn = !isStandIn() && !mayHaveToEnd(engine.state.word(), engine.crew.sizes());
    Objects.requireNonNull(seat).count(outcome);
    return carriesOn ? takeNow() : null;
  }

  private boolean mayHaveToEnd(long word, Sizes sizes) {
    return RunState.stateOf(word) >= RunState.STOP
        || RunState.workersOf(word) > sizes.limit()
        || sizes.generation() != generation;
  }

  private @Nullable Runnable takeNow() {
    becomeReady();
    return takeOn(engine.queue.takeNow());
  }

  private @Nullable Runnable takeOn(@Nullable Runnable next) {
    if (next != null) {
      ready = false;
      ENTRY.setOpaque(this, next);
    }
    return next;
  }

  /** Waits for the next entry, or returns null if this worker should end. */
  private @Nullable Runnable take() {
    boolean timedOut = false;
    long idleSince = 0;
    while (true) {
      long word = engine.state.word();
      Sizes sizes = engine.crew.sizes();
      if (mayHaveToEnd(word, sizes)
          && (RunState.stateOf(word) >= RunState.STOP || engine.crew.tryRetireSurplus(this))) {
        return null;
      }
      Runnable next = takeNow();
      if (next == null) {
        if (isDrained() || (timedOut && engine.crew.tryRetireIdle(this))) {
          return null;
        }
        long nanos = Patience.FOREVER;
        if (RunState.workersOf(word) > sizes.permanent()) {
          // A wake-up does not start the keep-alive anew, or frequent settings would keep us for
          // ever.
          long now = System.nanoTime();
          idleSince = (idleSince == 0 || timedOut) ? now : idleSince;
          nanos =
              Math.max(sizes.keepAliveNanos() - (now - idleSince), timedOut ? MIN_RETRY_NANOS : 0);
        }
        nanos = engine.state.isRunning() ? nanos : Math.min(nanos, SHUTDOWN_WAIT_NANOS);
        next = takeOn(await(nanos, word, sizes));
        timedOut = !Thread.interrupted();
      }
      if (next != null) {
        engine.watch.ensureWatched(); // It may have gone off while we waited.
        return next;
      }
    }
  }

  private boolean isDrained() {
    return !engine.state.isRunning() && engine.queue.isEmpty();
  }

  /** Blocks in the queue. Returns null with the interrupt set if there is something to rethink. */
  private @Nullable Runnable await(long nanos, long word, Sizes sizes) {
    Runnable next = null;
    // A volatile write, paired with wakeIfWaiting(): whoever changed the state or the sizes since
    // we read them either sees us WAITING, or we see the change now.
    phase = WAITING;
    try {
      if (engine.state.state() == RunState.stateOf(word)
          && engine.crew.stillHas(sizes)
          && !isDrained()) {
        next = engine.queue.takeWaiting(nanos);
      } else {
        Thread.currentThread().interrupt();
      }
    } finally {
      while (!PHASE.compareAndSet(this, WAITING, BUSY)) {
        Thread.yield();
      }
    }
    QueueMarks.Mark mark = leftQueue;
    if (mark != null) {
      leftQueue = null; // Only now, when no wake-up can reach the observers.
      engine.timings.waited(System.nanoTime() - mark.arrival(), mark.weight());
    }
    return next;
  }

  /** Has the queue count this worker as idle, unless it does already. */
  void becomeReady() {
    if (!ready && !isStandIn()) {
      ready = true;
      engine.queue.declareReady();
    }
  }

  /** Stops being ready. Unless forced, that fails if a submitter has counted on this worker. */
  boolean withdraw(boolean force) {
    if (ready && force) {
      engine.queue.withdraw();
    } else if (ready && !engine.queue.tryWithdraw()) {
      return false;
    }
    ready = false;
    return true;
  }

  /** Takes this worker off the roster, and returns whether it was still on it. */
  boolean leaveRoster() {
    Roster.Seat held = seat;
    seat = null;
    if (held != null) {
      engine.roster.remove(this, held);
    }
    return held != null;
  }

  /** Interrupts this worker if it is waiting for a task, and returns whether it was. */
  boolean wakeIfWaiting() {
    if (!PHASE.compareAndSet(this, WAITING, INTERRUPTING)) {
      return false;
    }
    try {
      interrupt();
    } finally {
      phase = WAITING;
    }
    return true;
  }

  void interrupt() {
    Thread target = thread;
    if (target != null) {
      engine.interrupt(target);
    }
  }

  @Nullable Thread thread() {
    return thread;
  }

  @Nullable Runnable entry() {
    return (Runnable) ENTRY.getOpaque(this);
  }

  boolean isActive() {
    return entry() != null;
  }

  boolean isReady() {
    return ready;
  }

  boolean isWaiting() {
    return phase == WAITING;
  }

  boolean isStandIn() {
    return depth > 0;
  }
}
