package dev.millrace.engine.worker;

import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The registry of {@link VirtualWorker}s, which may be too many to scan. So each task pays to keep
 * counts, which are striped, and a task that has ended leaves nothing behind.
 */
public final class VirtualRegistry extends WorkerRegistry {
  /** Every pool's, for a caller that does not know the pool of its thread. */
  private static final List<WeakReference<VirtualRegistry>> ALL = new CopyOnWriteArrayList<>();

  final Kinds kinds;
  private final LongAdder[] outcomes = new LongAdder[Outcome.values().length];

  // How many tasks have published a result, and how many of those have ended. Two counts that only
  // rise give a difference that cannot err low, as the sum of one that rises and falls could.
  final LongAdder callbacksBegun = new LongAdder();
  final LongAdder callbacksEnded = new LongAdder();

  final AtomicInteger spares = new AtomicInteger();
  final Set<Worker> finishingInLanes = ConcurrentHashMap.newKeySet();

  /** It also takes the place of a thread-local, whose weak reference slows every collection. */
  private final Map<Thread, VirtualWorker> listed = new ConcurrentHashMap<>();

  private final OldestTasks oldest = new OldestTasks(listed);

  /** Returns the supertype, so that other pools' code does not load this class. */
  public static WorkerRegistry create(RunState state, Kinds kinds) {
    Preload.beforeFirstUse(VirtualWorker.class);
    VirtualRegistry registry = new VirtualRegistry(state, kinds);
    ALL.removeIf(VirtualRegistry::hasEnded);
    ALL.add(new WeakReference<>(registry));
    return registry;
  }

  private static boolean hasEnded(WeakReference<VirtualRegistry> reference) {
    VirtualRegistry registry = reference.get();
    return registry == null || registry.state.isTerminated();
  }

  /** Returns the calling thread's worker, in any pool of virtual threads. */
  static @Nullable Worker currentWorkerOfAny() {
    for (WeakReference<VirtualRegistry> each : ALL) {
      VirtualRegistry registry = each.get();
      Worker worker = registry == null ? null : registry.currentWorker();
      if (worker != null) {
        return worker;
      }
    }
    return null;
  }

  private VirtualRegistry(RunState state, Kinds kinds) {
    super(state);
    this.kinds = kinds;
    for (int i = 0; i < outcomes.length; i++) {
      outcomes[i] = new LongAdder();
    }
  }

  @Override
  Worker newWorker(WorkerPool pool, @Nullable Runnable firstEntry, Worker.@Nullable Spare spare) {
    largestSize(size());
    return new VirtualWorker(pool, this, firstEntry, spare);
  }

  void add(Thread thread, VirtualWorker worker) {
    listed.put(thread, worker);
  }

  void ended(Outcome outcome) {
    outcomes[outcome.index()].increment();
  }

  void remove(Thread thread) {
    listed.remove(thread);
  }

  @Override
  public @Nullable Worker currentWorker() {
    return listed.get(Thread.currentThread());
  }

  @Override
  @Nullable Worker workerOf(Thread thread) {
    return listed.get(thread);
  }

  @Override
  int size() {
    return state.workers() + spares.get();
  }

  /** A worker that was started for a queued task counts, though it has yet to take it. */
  @Override
  public int activeCount() {
    return listed.size();
  }

  @Override
  public int markedIdleCount() {
    return 0;
  }

  /** Callbacks often block on a virtual thread, and another thread costs less than waiting. */
  @Override
  int unreliablyIdleCount() {
    long ended = callbacksEnded.sum();
    return (int) (callbacksBegun.sum() - ended);
  }

  @Override
  List<Worker> finishing() {
    return finishingInLanes.isEmpty() ? List.of() : new ArrayList<>(finishingInLanes);
  }

  @Override
  public long total(Outcome outcome) {
    return outcomes[outcome.index()].sum();
  }

  /** No worker counts as stuck in a hook, since nobody relies on one that is in a hook. */
  @Override
  public int tick(long now) {
    oldest.tick(now);
    return 0;
  }

  @Override
  public List<Running> running() {
    return oldest.list();
  }

  @Override
  public boolean any(Predicate<Worker> test) {
    for (Worker worker : listed.values()) {
      if (test.test(worker)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean anyBusy() {
    return state.workers() > 0;
  }

  @Override
  public boolean anyWaiting() {
    return false;
  }

  @Override
  public int wakeIdle(int atMost) {
    return 0;
  }
}
