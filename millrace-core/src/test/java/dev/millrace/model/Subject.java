package dev.millrace.model;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.model.Workers.Rest;
import dev.millrace.testing.Await;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;
import java.util.function.Predicate;

/** One of the two pools under comparison, with its jobs and all that it has been seen to do. */
final class Subject {
  private final boolean isJdk;
  private final List<Job> jobs = new ArrayList<>();
  private final Map<Object, Job> owners = new ConcurrentHashMap<>();
  private final List<String> events = new CopyOnWriteArrayList<>();
  private volatile Job newest;
  private RejectedExecutionHandler handler;

  /** The job that this step offered, until it is known to have got somewhere. */
  private Job inTransit;

  final Workers workers = new Workers(failure -> events.add("uncaught " + failure));
  final ThreadPoolExecutor pool;

  Subject(boolean isJdk, Function<Subject, ThreadPoolExecutor> maker) {
    this.isJdk = isJdk;
    pool = maker.apply(this);
    setHandler(Handler.ABORT);
  }

  /** Takes the step, and returns its answer or the class of its exception. */
  Object take(Step step) {
    return workers.holdingNewThreads(
        () -> {
          try {
            return step.action().apply(this);
          } catch (RuntimeException e) {
            inTransit = null;
            return e.getClass();
          }
        });
  }

  /** Offers a new job through the call, which returns the job's future, or null if it has none. */
  String offer(Job.Kind kind, Function<Job, Future<?>> call) {
    Job job = new Job(jobs.size(), kind, workers);
    jobs.add(job);
    newest = job;
    inTransit = isJdk ? job : null;
    job.future = call.apply(job);
    return job.future == null ? "accepted" : name(job.future);
  }

  /** Applies the action to one of the matching jobs, counted from the oldest and wrapping round. */
  Object withJob(int index, Predicate<Job> filter, Function<Job, Object> action) {
    List<Job> matching = jobs.stream().filter(filter).toList();
    return matching.isEmpty() ? "no such job" : action.apply(matching.get(index % matching.size()));
  }

  boolean cancel(Job job, boolean interrupt) {
    boolean cancelled = job.future.cancel(interrupt);
    if (isJdk && cancelled) {
      Differences.cancelledFutureLeavesAWorkQueue(pool, job.future);
      Differences.cancelledTimerLeavesAfterShutdown(pool, job.future);
    }
    return cancelled;
  }

  void setHandler(Handler kind) {
    RejectedExecutionHandler chosen =
        switch (kind) {
          case ABORT -> new ThreadPoolExecutor.AbortPolicy();
          case CALLER_RUNS -> new ThreadPoolExecutor.CallerRunsPolicy();
          case DISCARD -> new ThreadPoolExecutor.DiscardPolicy();
          case DISCARD_OLDEST -> new ThreadPoolExecutor.DiscardOldestPolicy();
          case CUSTOM -> (task, from) -> events.add("handed " + name(task) + " " + (from == pool));
        };
    handler = isJdk ? forJdk(kind, chosen) : chosen;
    pool.setRejectedExecutionHandler(handler);
  }

  private RejectedExecutionHandler forJdk(Handler kind, RejectedExecutionHandler chosen) {
    RejectedExecutionHandler adjusted =
        kind == Handler.CUSTOM ? chosen : Differences.droppedFutureIsCancelled(chosen);
    return (task, from) -> {
      inTransit = null;
      adjusted.rejectedExecution(task, from);
    };
  }

  /** Lets the keep-alive run out for every thread that is allowed to leave. */
  void expireIdleThreads() {
    if (Differences.watcherOutstaysItsKeepAlive(pool)) {
      return;
    }
    int mustStay = pool.allowsCoreThreadTimeOut() ? 0 : pool.getCorePoolSize();
    int forTheQueue = pool.getQueue().isEmpty() ? 0 : 1;
    int floor = Math.max(pool.getActiveCount(), Math.max(mustStay, forTheQueue));
    pool.setKeepAliveTime(100_000, NANOSECONDS);
    Await.eventually("idle threads leave " + pool, () -> pool.getPoolSize() <= floor);
    pool.setKeepAliveTime(1, HOURS);
  }

  void beforeExecute(Thread thread, Runnable task) {
    events.add("before " + name(task) + " " + (thread == Thread.currentThread()));
    if (jobOf(task).kind == Job.Kind.REFUSED_BY_HOOK) {
      RuntimeException refusal = new IllegalStateException("the hook refused " + name(task));
      Differences.futureFailsWithItsHook(task, refusal);
      workers.awaitEndOfCall();
      throw refusal;
    }
  }

  void afterExecute(Runnable task, Throwable failure) {
    events.add("after " + name(task) + " " + failure);
  }

  void terminated() {
    events.add("terminated " + pool.isTerminating() + " " + pool.isTerminated());
  }

  /** An object that is seen for the first time stands for the job of the current step. */
  Job jobOf(Object task) {
    return owners.computeIfAbsent(
        task,
        unknown -> {
          if (newest.handle == null) {
            newest.handle = task;
          }
          return newest;
        });
  }

  private String name(Object task) {
    Job job = jobOf(task);
    return job + (task == job ? "" : task == job.handle ? "'s future" : "'s second stand-in");
  }

  /** Returns the tasks' names: in order, unless the queue's order of iteration is unspecified. */
  List<String> names(Collection<Runnable> tasks) {
    List<String> names = new ArrayList<>(tasks.stream().map(this::name).toList());
    if (pool instanceof ScheduledThreadPoolExecutor
        || pool.getQueue() instanceof PriorityBlockingQueue) {
      Collections.sort(names);
    }
    return names;
  }

  /** Returns whether nothing more will happen in the pool until the next step. */
  boolean isSettled() {
    if (inTransit != null && !hasArrived(inTransit)) {
      return false;
    }
    inTransit = null;
    Optional<List<Rest>> rests = workers.atRest();
    if (rests.isEmpty()) {
      return false;
    }
    // A thread that has been woken looks parked until it gets a CPU, so ask why it would be.
    Runnable head = pool.getQueue().peek();
    boolean hasWork =
        head == null
            ? pool.isShutdown()
            : !(head instanceof Delayed timer) || timer.getDelay(NANOSECONDS) <= 0;
    if (hasWork && rests.get().contains(Rest.IDLE)) {
      if (isJdk) {
        Differences.idleThreadsLeaveADrainedPool(pool);
      }
      return false;
    }
    return rests.equals(workers.atRest());
  }

  /** A task that is handed straight to a sleeping thread is nowhere to be seen until that wakes. */
  private boolean hasArrived(Job job) {
    return job.hasStarted()
        || events.contains("before " + job + " true")
        || events.contains("before " + job + "'s future true")
        || (!pool.getQueue().isEmpty()
            && List.copyOf(pool.getQueue()).stream().anyMatch(task -> jobOf(task) == job));
  }

  /** Returns all that a program could find out about the pool. */
  Map<String, Object> observe() {
    Map<String, Object> seen = new LinkedHashMap<>();
    seen.put("shutdown", pool.isShutdown());
    seen.put("terminating", pool.isTerminating());
    seen.put("terminated", pool.isTerminated());
    seen.put("core size", pool.getCorePoolSize());
    seen.put("maximum size", pool.getMaximumPoolSize());
    seen.put("keep-alive", pool.getKeepAliveTime(NANOSECONDS));
    seen.put("core threads time out", pool.allowsCoreThreadTimeOut());
    seen.put("keeps the handler", pool.getRejectedExecutionHandler() == handler);
    seen.put("keeps the factory", pool.getThreadFactory() == workers);
    seen.put("pool size", pool.getPoolSize());
    seen.put("largest pool size", pool.getLargestPoolSize());
    seen.put("threads alive", workers.atRest().map(List::size));
    seen.put("active count", pool.getActiveCount());
    seen.put("task count", pool.getTaskCount());
    seen.put("completed count", pool.getCompletedTaskCount());
    seen.put("queue", names(List.copyOf(pool.getQueue())));
    seen.put("queue size", pool.getQueue().size());
    seen.put("queue room", pool.getQueue().remainingCapacity());
    seen.put("queue head", Optional.ofNullable(pool.getQueue().peek()).map(this::name));
    seen.put("jobs", jobs.stream().map(Job::status).toList());
    seen.put("hours left", jobs.stream().map(Subject::hoursLeft).toList());
    // Threads that run side by side may report in either order.
    seen.put("events", events.stream().sorted().toList());
    return seen;
  }

  private static long hoursLeft(Job job) {
    return job.future instanceof Delayed timer && !job.future.isDone()
        ? Math.round(timer.getDelay(MINUTES) / 60.0)
        : 0;
  }

  /** Ends the pool whatever state it is in. */
  void abandon() {
    pool.shutdownNow();
    jobs.forEach(Job::release);
  }
}
