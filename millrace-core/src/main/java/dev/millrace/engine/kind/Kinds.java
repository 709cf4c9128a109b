package dev.millrace.engine.kind;

import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.report.TaskKind.Describer;
import dev.millrace.engine.report.TaskKind.KindName;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.internal.support.WeakIdentityMap;
import dev.millrace.stats.KindStats;
import dev.millrace.task.Named;
import java.lang.StackWalker.StackFrame;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A pool's kinds of task, apart from its lanes. They are found by a name that the task gives, by
 * its class, or for a wrapper by the place that submitted it. Look-ups take no lock, and the
 * monitor guards additions. If memory or stack is short, a task counts as {@code (other)}.
 */
public final class Kinds {
  private static final int MAX_KINDS = 128;

  /** When there are too many kinds, one that has not been seen for this long makes room. */
  private static final long UNUSED_NANOS = 60_000_000_000L;

  private static final long EVICTION_PAUSE_NANOS = 100_000_000;

  /** Whether every task is classified, and not only the sampled ones. Written by the sizer. */
  public volatile boolean classifiesAll;

  private final KindNames names = new KindNames();
  private final TaskKind other = new TaskKind(names.fixed("(other)"), false);

  /**
   * Keyed by a {@link KindName}, or by text for a class or a call site, which keeps none loaded.
   */
  private final Map<Object, TaskKind> kinds = new ConcurrentHashMap<>();

  /** The kinds of the wrappers that wait with no {@link QueuedTask} to carry their kind. */
  private final WeakIdentityMap<TaskKind> wrappers = new WeakIdentityMap<>();

  /** Made for the first wrapper. In a race, either instance will do. */
  private volatile @Nullable CallSites sites;

  private volatile long evictionAt = System.nanoTime();

  public TaskKind forLane(String name) {
    Describer describer = names.reserved(name);
    kinds.values().forEach(kind -> kind.rename(name));
    return new TaskKind(describer, false);
  }

  /** Returns the kind of a task that the calling thread is submitting, and notes the submission. */
  public TaskKind submitted(Object given, long now) {
    Object task = shown(given);
    TaskKind kind = ofClass(task);
    try {
      if (kind.isWrapper) {
        TaskKind member = task instanceof Named named ? ofNamed(named) : atCallSite(now);
        if (member != null) {
          kind.identifiedAs(member, now);
        }
        kind = member != null ? member : kind.likelyMember();
      }
      kind.submitted(now);
    } catch (VirtualMachineError noRoom) {
      // The kind of its class will do.
    }
    return kind;
  }

  /** As {@link #submitted}, for a task that will be queued bare. */
  public void submittedBare(Object given, long now) {
    TaskKind kind = submitted(given, now);
    Object task = shown(given);
    if (ofClass(task).isWrapper && !(task instanceof Named)) {
      wrappers.put(task, kind);
    }
  }

  /**
   * Returns the kind of an entry that has been submitted.
   *
   * @param mayAsk whether the user's code may run: a {@link Named} task, or a class loader
   */
  public TaskKind ofEntry(Runnable entry, boolean mayAsk) {
    if (entry instanceof QueuedTask queued && queued.kind != null) {
      return queued.kind;
    }
    return ofTask(shownTaskOf(entry), mayAsk);
  }

  /** As {@link #ofEntry}, for the user's own task. */
  public TaskKind ofTask(Object task, boolean mayAsk) {
    TaskKind kind = mayAsk ? ofClass(task) : kinds.getOrDefault(keyOf(task), other);
    if (!kind.isWrapper) {
      return kind;
    }
    try {
      TaskKind member = mayAsk && task instanceof Named named ? ofNamed(named) : wrappers.get(task);
      return member != null ? member : kind.likelyMember();
    } catch (VirtualMachineError noRoom) {
      return kind;
    }
  }

  /** Returns the kind that a framework has named for an entry, if any, whatever its lane. */
  public @Nullable TaskKind givenTo(Runnable entry) {
    return EventDispatcher.labelsInUse && shownTaskOf(entry) instanceof KindName name
        ? ofName(name)
        : null;
  }

  private static Object shownTaskOf(Runnable entry) {
    PoolFuture<?> future = QueuedTask.futureOf(entry);
    return shown(future == null ? QueuedTask.taskOf(entry) : future.task());
  }

  private static Object shown(Object task) {
    try {
      return EventDispatcher.shown(task);
    } catch (VirtualMachineError noRoom) {
      return task;
    }
  }

  private static Object keyOf(Object task) {
    return EventDispatcher.labelsInUse && task instanceof KindName
        ? task
        : task.getClass().getName();
  }

  private TaskKind ofClass(Object task) {
    if (EventDispatcher.labelsInUse && task instanceof KindName name) {
      return ofName(name);
    }
    try {
      String key = task.getClass().getName();
      TaskKind kind = kinds.get(key);
      if (kind != null || !hasRoom()) {
        return kind != null ? kind : other;
      }
      boolean isWrapper = task instanceof Named || CallSites.isWrapper(task.getClass());
      return add(key, new TaskKind(names.ofClass(key), isWrapper));
    } catch (VirtualMachineError noRoom) {
      return other;
    }
  }

  private @Nullable TaskKind ofNamed(Named task) {
    String name = nameOf(task);
    return name == null ? null : ofName(new KindName(name));
  }

  public TaskKind ofName(KindName name) {
    try {
      TaskKind kind = kinds.get(name);
      if (kind != null || !hasRoom()) {
        return kind != null ? kind : other;
      }
      kind = add(name, new TaskKind(names.fixed(name.kindName()), false));
      var unused = kind.name(); // Taken now, before a call site in a method of that name can.
      return kind;
    } catch (VirtualMachineError noRoom) {
      return other;
    }
  }

  /** A task whose name cannot be had is known by its class, and must still run. */
  private static @Nullable String nameOf(Named task) {
    try {
      String name = task.kindName();
      return name == null || name.isBlank() ? null : name;
    } catch (RuntimeException | LinkageError | AssertionError fromTask) {
      return null;
    }
  }

  private @Nullable TaskKind atCallSite(long now) {
    CallSites finder = sites;
    if (finder == null) {
      if (!CallSites.mayWalk()) {
        return null;
      }
      finder = new CallSites();
      sites = finder;
    }
    StringBuilder path = new StringBuilder();
    StackFrame site = finder.find(now, path);
    if (site == null) {
      return null;
    }
    String key = path.toString();
    TaskKind kind = kinds.get(key);
    if (kind != null || !hasRoom()) {
      return kind != null ? kind : other;
    }
    Describer describer =
        names.ofSite(site.getClassName(), site.getMethodName(), site.getLineNumber());
    return add(key, new TaskKind(describer, false));
  }

  private boolean hasRoom() {
    return kinds.size() < MAX_KINDS || (System.nanoTime() - evictionAt >= 0 && evictUnused());
  }

  private synchronized boolean evictUnused() {
    long now = System.nanoTime();
    for (Map.Entry<Object, TaskKind> each : kinds.entrySet()) {
      TaskKind kind = each.getValue();
      if (kind.unusedNanos(now) > UNUSED_NANOS
          && kind.lane == null
          && !kind.isWrapper
          && kind.running.sum() <= 0) {
        names.release(kind.name());
        kinds.remove(each.getKey());
        return true;
      }
    }
    evictionAt = now + EVICTION_PAUSE_NANOS;
    return false;
  }

  private synchronized TaskKind add(Object key, TaskKind kind) {
    if (kinds.size() < MAX_KINDS) {
      kinds.putIfAbsent(key, kind);
    }
    return kinds.getOrDefault(key, other);
  }

  public List<TaskKind> all() {
    List<TaskKind> all = new ArrayList<>(kinds.values());
    all.add(other);
    return all;
  }

  /** Returns the figures of the lanes and of each kind that has any, with the busiest first. */
  public List<KindStats> stats(
      Map<TaskKind, Integer> queued, Map<TaskKind, Integer> running, List<KindStats> lanes) {
    List<KindStats> all = new ArrayList<>(lanes);
    for (TaskKind kind : all()) {
      int waits = queued.getOrDefault(kind, 0);
      int runs = running.getOrDefault(kind, Math.max(kind.running.intValue(), 0));
      if (waits + runs > 0 || kind.hasFigures()) {
        all.add(kind.stats(false, waits, runs));
      }
    }
    all.sort(
        Comparator.<KindStats>comparingLong(kind -> (long) kind.queued() + kind.running())
            .thenComparingLong(KindStats::completed)
            .reversed());
    return List.copyOf(all);
  }

  /** Reads the stacks that submitters have captured. It runs none of the user's code. */
  public void tick() {
    for (TaskKind kind : kinds.values()) {
      kind.resolve();
    }
    other.resolve();
  }
}
