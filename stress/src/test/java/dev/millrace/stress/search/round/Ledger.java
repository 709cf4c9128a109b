package dev.millrace.stress.search.round;

import dev.millrace.ManagedPool;
import dev.millrace.stress.search.round.Task.Admission;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** A round's own record of its tasks. Scenarios submit, remove and shut down through it. */
public final class Ledger {
  final Round round;
  final ManagedPool pool;
  final List<Task> tasks = new CopyOnWriteArrayList<>();
  final AtomicInteger returned = new AtomicInteger();
  final AtomicInteger removed = new AtomicInteger();

  private final int size;
  private final String settings;
  private final Set<Allowed> allowed = ConcurrentHashMap.newKeySet();
  private final AtomicInteger ids = new AtomicInteger();
  private final AtomicInteger running = new AtomicInteger();
  private final AtomicInteger runningLeaves = new AtomicInteger();

  /** Whether a call that shuts the pool down has returned. */
  private volatile boolean isShutdown;

  Ledger(Round round, ManagedPool pool, int size) {
    this.round = round;
    this.pool = pool;
    this.size = size;
    this.settings = pool.name() + " " + pool.settings().toString().replaceAll(", alarms[^,}]*", "");
  }

  public Ledger allow(Allowed... reasons) {
    allowed.addAll(List.of(reasons));
    return this;
  }

  boolean allows(Allowed reason) {
    return allowed.contains(reason);
  }

  /** Returns a task that takes a moment or no time, and now and then throws. */
  public Task task(Choices choices) {
    return watchedTask(choices, UnaryOperator.identity());
  }

  /** As {@link #task(Choices)}, with the scenario's own checks around its body. */
  public Task watchedTask(Choices choices, UnaryOperator<Action> around) {
    Pause pause = choices.oneOf(Pause.values());
    return add(true, choices.oneIn(8), choices, around.apply(own -> pause.take(round.holds)));
  }

  /** Returns a task that does not wait for the pool, and so counts against its size. */
  public Task task(Choices choices, Action body) {
    return add(true, false, choices, body);
  }

  /** Returns a task that may wait for its own pool, and so does not count against its size. */
  public Task parent(Choices choices, Action body) {
    return add(false, false, choices, body);
  }

  private Task add(boolean leaf, boolean fails, Choices choices, Action body) {
    Task task = new Task(this, ids.incrementAndGet(), leaf, fails, choices.split(), body);
    tasks.add(task);
    return task;
  }

  /** Makes the call that submits a task. That returns the task's future, or null for none. */
  public Task offer(Task task, Supplier<Future<?>> call) {
    task.submitter = Thread.currentThread();
    task.cameAfterShutdown = isShutdown;
    try {
      task.future = call.get();
      task.admission = Admission.ACCEPTED;
    } catch (Task.PlannedFailure ranInCaller) {
      task.admission = Admission.ACCEPTED;
    } catch (RejectedExecutionException refusal) {
      task.admission = Admission.REFUSED;
      round.check(allows(Allowed.REFUSAL), "%s was refused: %s", task, refusal.getMessage());
    } finally {
      task.submitter = null;
    }
    return task;
  }

  /** As {@link #offer}, for a task that may run many times. */
  public Task offerPeriodic(Task task, Supplier<Future<?>> call) {
    task.periodic = true;
    return offer(task, call);
  }

  /** Makes a call that submits several tasks, such as {@code invokeAll}. Null if it is refused. */
  public <T> T offerInBulk(List<Task> batch, Callable<T> call) throws Exception {
    for (Task task : batch) {
      task.submitter = Thread.currentThread();
      task.admission = Admission.IN_BULK;
    }
    try {
      return call.call();
    } catch (RejectedExecutionException refusal) {
      round.check(allows(Allowed.REFUSAL), "%s were refused: %s", batch, refusal.getMessage());
      return null;
    } finally {
      batch.forEach(task -> task.submitter = null);
    }
  }

  /** Tries to take back a task that was given to {@code execute}. */
  public void remove(Task task) {
    if (((ThreadPoolExecutor) pool).remove(task)) {
      removed.incrementAndGet();
      task.noteGivenBack();
    }
  }

  public void shutdown() {
    allow(Allowed.REFUSAL);
    pool.shutdown();
    isShutdown = true;
  }

  /** Makes a call that stops the pool and returns what was queued, such as {@code shutdownNow}. */
  public List<Runnable> stop(Supplier<List<Runnable>> call) {
    allow(Allowed.REFUSAL, Allowed.CANCELLATION, Allowed.INTERRUPT);
    List<Runnable> queued = call.get();
    isShutdown = true;
    return noteReturned(queued);
  }

  /** Takes what the {@code shutdownNow} of the pool or of a lane has returned. */
  public List<Runnable> noteReturned(List<Runnable> queued) {
    returned.addAndGet(queued.size());
    for (Runnable entry : queued) {
      if (entry instanceof Task task) {
        task.noteGivenBack();
      }
    }
    return queued;
  }

  /** Waits for every task that has been accepted, and for those that they submit. */
  public void awaitAll() throws InterruptedException {
    for (int i = 0; i < tasks.size(); i++) {
      tasks.get(i).await();
    }
  }

  void taskBegan(boolean leaf) {
    running.incrementAndGet();
    int leaves = leaf ? runningLeaves.incrementAndGet() : 0;
    round.check(leaves <= size, "%d tasks run at once in a pool of %d", leaves, size);
  }

  void taskEnded(boolean leaf) {
    runningLeaves.addAndGet(leaf ? -1 : 0);
    running.decrementAndGet();
  }

  int running() {
    return running.get();
  }

  @Override
  public String toString() {
    return settings + "; allowed: " + allowed;
  }
}
