package dev.millrace.engine;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.HeapGuard;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One thread's work in a pool: take a task, run it, and again.
 *
 * <p>From the end of one task until it has the next, a worker is <em>ready</em>: the queue counts
 * it as idle, and a submitter may count on it.
 */
final class Worker implements Runnable {
  /** After shutdown, a user may empty the queue without our knowing; this is how soon we notice. */
  private static final long SHUTDOWN_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The least wait of a worker that timed out but had to stay, however short the keep-alive. */
  private static final long MIN_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** How many tasks it runs on the fast path before it passes through the general one. */
  private static final int BATCH = 256;

  /** In place of a generation: a task has thrown, and may have left thread-locals half set. */
  private static final int TAINTED = -1;

  private static final ThreadLocal<Worker> CURRENT = new ThreadLocal<>();

  final Engine engine;
  final WorkerThread thread;

  /** Null unless this is a spare thread, which has no slot of its own. */
  final SpareThreads.@Nullable Spare spare;

  /** That of the sizes when it was made, or TAINTED. This worker writes it. */
  private int generation;

  private final TaskQueue queue;
  private final long madeAt = System.nanoTime();
  private Roster.@Nullable Seat seat;

  /** Holds what it is running, or is about to. Written by this worker. */
  private volatile Hand hand;

  /** Written by this worker; others only glance at it. */
  private boolean ready;

  /** Creates a worker. With no first entry, the caller has declared it ready. */
  Worker(Engine engine, @Nullable Runnable firstEntry, SpareThreads.@Nullable Spare spare) {
    this.engine = engine;
    this.queue = engine.queue;
    this.thread = new WorkerThread(engine);
    this.hand = new Hand(firstEntry);
    this.ready = firstEntry == null && spare == null;
    this.spare = spare;
    this.generation = engine.crew.sizes().generation();
  }

  /** Returns the calling thread's worker if it belongs to the given pool. */
  static @Nullable Worker current(Engine engine) {
    Worker worker = CURRENT.get();
    return worker != null && worker.engine == engine ? worker : null;
  }

  /** Starts it. If this throws, the worker is off the roster and will never run a task. */
  void start(Thread fresh) {
    seat = engine.roster.add(this);
    try {
      thread.start(fresh);
    } catch (Throwable failure) {
      leaveRoster();
      throw failure;
    }
  }

  @Override
  public void run() {
    if (!thread.enter()) {
      return;
    }
    boolean crashed = true;
    try {
      while (!tryWork()) {
        // It ran out of memory between two tasks.
      }
      crashed = false;
    } catch (Throwable failure) {
      HeapGuard.awaitMemory(); // A queue of the JDK's can throw anything while the heap is full.
      engine.failures.escaped("A worker", failure);
    } finally {
      CURRENT.remove();
      engine.crew.exit(this, crashed);
    }
  }

  /**
   * Works until it should end. Returns false after a pause if the heap was full; it is then still
   * ready, or holds an entry that it has not started, and can simply be called again.
   */
  private boolean tryWork() {
    try {
      CURRENT.set(this);
      engine.roster.noteSize();
      engine.watch.ensureWatched();
      if (isActive()) {
        queue.bypassedSince(madeAt);
        runBatch();
      }
      while (spare == null ? take() : takeOn(engine.nestedWaits.spares.take(spare)) != null) {
        runBatch();
      }
      return true;
    } catch (Error failure) {
      HeapGuard.pauseOrThrow(failure);
      return false;
    }
  }

  /**
   * The fast path: runs the entry in hand, and then others for as long as they can be had at once
   * and nothing has changed.
   */
  private void runBatch() {
    // The only variable for entries: any other would keep one alive through the next task.
    Runnable next = entry();
    for (int left = isSpare() ? -1 : BATCH; next != null; left--) {
      // One branch for both reasons to stop. The JIT compiler has then seen it taken, and keeps
      // this code when a lower limit first makes a worker surplus.
      next = (run(next) | left) < 0 ? null : takeNow();
    }
  }

  /** Runs an entry. Returns a negative number if this worker may have to end. */
  private int run(Runnable current) {
    Engine engine = this.engine; // The compiler would read it anew after each volatile access.
    // Clear first, then look: shutdownNow sets the state and then interrupts, so its interrupt is
    // either still to come or restored here. Any other was meant for an earlier task.
    Thread.interrupted();
    if (engine.state.state() >= RunState.STOP) {
      Thread.currentThread().interrupt();
    }
    Count outcome = engine.runner.runOnWorker(current);
    Hand held = hand;
    held.letGo();
    // Read before the count: a volatile read just after a volatile write has to wait for it.
    int free = freePlaces(engine.state.word(), engine.crew.sizes());
    Parent ended = held.parent;
    Objects.requireNonNull(seat).count(outcome);
    return ended == null ? free : endParent(ended);
  }

  private int endParent(Parent ended) {
    try {
      engine.nestedWaits.taskEnded(ended);
    } finally {
      hand.parent = null;
    }
    return freePlaces(engine.state.word(), engine.crew.sizes());
  }

  /**
   * Returns by how many workers the pool is under its limit; negative if this one may have to end.
   */
  private int freePlaces(long word, Sizes sizes) {
    return RunState.stateOf(word) >= RunState.STOP || sizes.generation() != generation
        ? -1
        : sizes.limit() - RunState.workersOf(word);
  }

  private @Nullable Runnable takeNow() {
    becomeReady();
    return takeOn(queue.takeNow());
  }

  private @Nullable Runnable takeOn(@Nullable Runnable next) {
    if (next != null) {
      ready = false;
      if (!hand.tryHold(next)) {
        renewHand(next);
      }
    }
    return next;
  }

  private void renewHand(Runnable next) {
    try {
      hand = new Hand(next);
    } catch (OutOfMemoryError e) {
      hand.tryHold(next); // It refuses only once.
    }
  }

  /** Waits until it has the next entry in hand, or returns false if this worker should end. */
  private boolean take() {
    boolean timedOut = false;
    long idleSince = 0;
    while (true) {
      long word = engine.state.word();
      Sizes sizes = engine.crew.sizes();
      if (freePlaces(word, sizes) < 0
          && (RunState.stateOf(word) >= RunState.STOP || engine.crew.tryRetireSurplus(this))) {
        return false;
      }
      Runnable next = takeNow();
      if (next == null) {
        if (isDrained() || (timedOut && engine.crew.tryRetireIdle(this))) {
          return false;
        }
        long nanos = Deadline.FOREVER;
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
        return true;
      }
    }
  }

  private boolean isDrained() {
    return !engine.state.isRunning() && queue.isEmpty();
  }

  /** Blocks in the queue. Returns null with the interrupt set if there is something to rethink. */
  private @Nullable Runnable await(long nanos, long word, Sizes sizes) {
    Runnable next = null;
    thread.beginWait();
    try {
      if (engine.state.state() == RunState.stateOf(word)
          && engine.crew.stillHas(sizes)
          && !isDrained()) {
        next = queue.takeWaiting(nanos);
      } else {
        Thread.currentThread().interrupt();
      }
    } finally {
      thread.endWait();
    }
    if (next != null) {
      queue.taken();
    }
    return next;
  }

  /** Has the queue count this worker as idle, unless it does already. */
  void becomeReady() {
    if (!ready && !isSpare()) {
      ready = true;
      queue.declareReady();
    }
  }

  /** Stops being ready. Unless forced, that fails if a submitter has counted on this worker. */
  boolean withdraw(boolean force) {
    if (ready && force) {
      queue.withdraw();
    } else if (ready && !queue.tryWithdraw()) {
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
      engine.roster.remove(held);
    }
    return held != null;
  }

  @Nullable Runnable entry() {
    return hand.entry();
  }

  boolean isActive() {
    return entry() != null;
  }

  boolean isReady() {
    return ready;
  }

  /** Has this worker's thread replaced after its present task. */
  void taint() {
    generation = TAINTED;
  }

  boolean isTainted() {
    return generation == TAINTED;
  }

  /** Returns whether its thread is to be replaced. */
  boolean isOutdated() {
    return generation != engine.crew.sizes().generation();
  }

  // Nested waits

  boolean isSpare() {
    return spare != null;
  }

  /** Shows a spare among the pool's workers, or hides it while it is idle. */
  void setListed(boolean listed) {
    Objects.requireNonNull(seat).show(listed ? this : null);
  }

  /** Returns the parent whose slot this spare has. */
  @Nullable Parent lender() {
    return spare == null ? null : spare.lender;
  }

  @Nullable Parent parent() {
    return hand.parent;
  }

  /** For this worker, during a task. */
  Parent ensureParent() {
    Parent own = parent();
    if (own == null) {
      own = new Parent(this);
      hand.parent = own;
    }
    return own;
  }

  /** Returns whether its task is known to be waiting for the pool. */
  boolean isInWait() {
    Parent own = parent();
    return own != null && own.currentWait() != null;
  }

  /** Returns the thread that is using this worker's slot: itself, or the last of its spares. */
  Worker innermost() {
    Worker last = this;
    // Bounded, since spares may be lent anew in another order while we follow the links.
    for (int i = 0; i < NestedWaits.MAX_LOANS; i++) {
      Parent own = last.parent();
      SpareThreads.Spare next = own == null ? null : own.spare;
      if (next == null) {
        break;
      }
      last = next.worker;
    }
    return last;
  }
}
