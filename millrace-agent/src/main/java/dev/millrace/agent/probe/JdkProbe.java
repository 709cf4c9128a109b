package dev.millrace.agent.probe;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.queue.WaitTimer;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.settings.PoolSettings;
import dev.millrace.spi.PoolProbe;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.TaskTimes;
import dev.millrace.stats.WatchedStats;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Shows the tasks of one JDK pool, which it holds weakly, from what its {@link TaskRecorder} saw.
 */
final class JdkProbe implements PoolProbe {
  /**
   * A pool is ticked this often after it was last seen with work, so that its sampling recovers.
   */
  private static final int TRAILING_TICKS = 20;

  final Workers workers = new Workers();
  final TaskRecorder recorder;
  final WeakReference<ThreadPoolExecutor> pool;

  private final PoolMaker maker;
  private final boolean scheduler;
  private final LoadSampler load = new LoadSampler();

  // Written by the ticker.
  private volatile @Nullable WatchedPool watched;
  private PoolObserver observer = new PoolObserver() {};

  /** When the queue was last found empty, which no task in it can be older than. */
  private volatile long emptyAt = System.nanoTime();

  // Confined to the ticker.
  private int ticksLeft;
  private TaskTimes timesBefore = new TaskTimes(0, Duration.ZERO, 0, Duration.ZERO);
  private long overloadsBefore;

  JdkProbe(ThreadPoolExecutor pool, PoolMaker maker) {
    this.pool = new WeakReference<>(pool);
    this.maker = maker;
    scheduler = pool instanceof ScheduledThreadPoolExecutor;
    PoolTraits.QueueKind queue =
        scheduler ? PoolTraits.QueueKind.TIMERS : PoolTraits.QueueKind.FOREIGN;
    recorder = new TaskRecorder(new PoolTraits(maker.name(), queue, false, false), new QueueView());
  }

  private final class QueueView implements WaitTimer.Source {
    @Override
    public int size() {
      // An overflow in a queue's lock() can leave it locked for good.
      StackGuard.checkForSection();
      ThreadPoolExecutor alive = pool.get();
      return alive == null ? 0 : JdkFields.queue(alive).size();
    }

    @Override
    public boolean isEmpty() {
      return size() == 0;
    }

    @Override
    public int workers() {
      return workers.count();
    }
  }

  WatchedPool watch(ThreadPoolExecutor alive) {
    WatchedPool registered = PoolRegistry.watch(maker.name(), alive, this);
    watched = registered;
    recorder.events.sendTo(observer);
    return registered;
  }

  /**
   * Ages the running tasks, and samples the load. It calls no queue of the user's, which may block.
   */
  void tick(long now) {
    if (recorder.used) {
      recorder.used = false;
      ticksLeft = TRAILING_TICKS;
    }
    if (ticksLeft == 0) {
      return;
    }
    List<WorkerSlot.Run> running = workers.running(now);
    ticksLeft = running.isEmpty() ? ticksLeft - 1 : TRAILING_TICKS;
    TaskTimes times = times();
    long overloads = recorder.overloads.sum();
    boolean backlogged =
        overloads > overloadsBefore
            || (running.size() >= workers.count() && hasDueTask())
            // By Little's law, this much waiting is a queue that is seldom empty.
            || times.waitTotal().minus(timesBefore.waitTotal()).toNanos() > Ticker.TICK_NANOS;
    load.sample(now, workers, running, times.runCount(), failed(), backlogged);
    recorder.timings.tick(times.runCount() > timesBefore.runCount(), now);
    recorder.kinds.tick();
    timesBefore = times;
    overloadsBefore = overloads;
  }

  private boolean hasDueTask() {
    ThreadPoolExecutor alive = pool.get();
    if (!scheduler || alive == null) {
      return recorder.waits.hasMarks();
    }
    return JdkFields.queue(alive).peek() instanceof Delayed first
        && first.getDelay(NANOSECONDS) <= 0;
  }

  @Override
  public List<KindStats> kinds() {
    Map<TaskKind, Integer> queued = queuedByKind();
    Map<TaskKind, Integer> running = new HashMap<>();
    for (WorkerSlot.Run run : workers.running(System.nanoTime())) {
      running.merge(kindOf(run.code()), 1, Integer::sum);
    }
    return recorder.kinds.stats(queued, running, List.of());
  }

  /**
   * Counts none if the queue has just failed to give its size in time, since it may hang. A copy of
   * a long queue would hold its lock for long, and might not fit in the heap.
   */
  private Map<TaskKind, Integer> queuedByKind() {
    Map<TaskKind, Integer> counts = new HashMap<>();
    ThreadPoolExecutor alive = pool.get();
    WatchedPool registered = watched;
    int size = registered == null ? 0 : registered.stats().queued().orElse(0);
    if (alive != null && size > 0) {
      Iterator<?> tasks = JdkFields.queue(alive).iterator();
      for (int i = 0; i < size && tasks.hasNext(); i++) { // Submitters could keep it going.
        counts.merge(kindOf(UnwrappedTask.from(tasks.next()).code()), 1, Integer::sum);
      }
    }
    return counts;
  }

  private TaskKind kindOf(Object code) {
    return recorder.kinds.ofTask(code, true);
  }

  @Override
  public TaskTimes times() {
    return recorder.timings.totals();
  }

  @Override
  public Duration oldestQueuedAge() {
    long now = System.nanoTime();
    WatchedPool registered = watched;
    if (registered == null) {
      return Duration.ZERO;
    }
    WatchedStats stats = registered.stats(); // This gives up on a queue that hangs.
    if (scheduler || stats.queued().isEmpty()) {
      return stats.overdue().orElse(Duration.ZERO);
    }
    if (stats.queued().getAsInt() == 0) {
      recorder.waits.dropIfGone();
      emptyAt = now;
      return Duration.ZERO;
    }
    return Duration.ofNanos(Math.max(Math.min(recorder.waits.oldestWaitNanos(), now - emptyAt), 0));
  }

  @Override
  public List<RunningTask> runningTasks(boolean withStacks) {
    long now = System.nanoTime();
    List<RunningTask> tasks = new ArrayList<>();
    for (WorkerSlot.Run run : workers.running(now)) {
      Thread thread = run.worker().thread;
      List<StackTraceElement> stack = withStacks ? List.of(thread.getStackTrace()) : List.of();
      if (run.isUnderWay()) { // Or the stack may be the next task's.
        Duration age = Duration.ofNanos(Math.max(now - run.seenAt(), 0));
        tasks.add(new RunningTask(run.id(), run.code(), thread.getName(), age, stack));
      }
    }
    tasks.sort(Comparator.comparing(RunningTask::age).reversed());
    return List.copyOf(tasks);
  }

  @Override
  public boolean interruptTask(String runId) {
    return workers.running(System.nanoTime()).stream()
        .anyMatch(run -> run.id().equals(runId) && run.worker().interrupt(run));
  }

  @Override
  public SizingAdvice sizingAdvice() {
    ThreadPoolExecutor alive = pool.get();
    int size =
        Math.max(Math.max(alive == null ? 0 : JdkFields.coreSize(alive), workers.count()), 1);
    int limit = alive == null || scheduler ? size : JdkFields.maximumSize(alive);
    return load.advice(maker.name(), limit, Math.min(size, limit));
  }

  @Override
  public long failed() {
    return recorder.failed.sum();
  }

  @Override
  public long rejected() {
    return recorder.rejected.sum();
  }

  @Override
  public void reportTo(PoolObserver observer) {
    this.observer = observer;
  }

  @Override
  public boolean isResizable() {
    return !maker.single();
  }

  @Override
  public PoolSettings defaultAlarms() {
    return maker.runsLoops()
        ? PoolSettings.of(
            Map.of("alarms.stuck-task.enabled", "false", "alarms.threads-busy.enabled", "false"))
        : PoolSettings.empty();
  }

  @Override
  public Optional<ThreadFactory> setterThreads() {
    return Optional.of(maker.threads());
  }
}
