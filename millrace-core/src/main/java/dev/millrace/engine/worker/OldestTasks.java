package dev.millrace.engine.worker;

import dev.millrace.engine.worker.WorkerRegistry.Running;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;

/**
 * Finds the oldest tasks among any number of virtual threads, at a cost per second that does not
 * depend on that number.
 *
 * <p>The tasks that a scan has found stay the oldest for as long as they run, since any new one is
 * younger. So a large pool is scanned again only when half of them have ended, and after a pause in
 * proportion to its size. Until then, other tasks take the places of those that have ended.
 */
final class OldestTasks {
  private static final int MAX_TASKS = 256;

  /** A pool of up to this many threads is scanned for each call. */
  private static final int SMALL = 1_024;

  /** Several hundred times what a scan takes for each thread. */
  private static final long PAUSE_NANOS_PER_THREAD = 50_000;

  private record Task(Thread thread, Worker worker, long startedAt) {}

  private final Map<Thread, VirtualWorker> workers;

  // Guarded by the monitor.
  private List<Task> found = List.of();
  private long scannedAt = System.nanoTime() - Long.MAX_VALUE / 2;

  OldestTasks(Map<Thread, VirtualWorker> workers) {
    this.workers = workers;
  }

  /** Scans a large pool ahead of the next call, and lets go of the threads that have ended. */
  synchronized void tick(long now) {
    if (workers.size() > SMALL) {
      refresh(now);
    } else {
      found = List.of();
    }
  }

  /** Returns up to 256 running tasks, oldest first. */
  List<Running> list() {
    List<Task> tasks = workers.size() > SMALL ? fromLastScan() : scan();
    long now = System.nanoTime();
    List<Running> running = new ArrayList<>();
    for (Task task : tasks) {
      long number = task.worker.taskNumber();
      Runnable entry = task.worker.entry();
      if (entry != null) {
        running.add(
            new Running(
                task.worker,
                number,
                entry,
                task.thread,
                now - task.startedAt,
                () -> stillRuns(task) && task.worker.taskNumber() == number));
      }
    }
    running.sort(Comparator.comparingLong(Running::ageNanos).reversed());
    return running;
  }

  private synchronized List<Task> fromLastScan() {
    refresh(System.nanoTime());
    Map<Thread, Task> tasks = new HashMap<>();
    found.forEach(task -> tasks.put(task.thread, task));
    Iterator<Map.Entry<Thread, VirtualWorker>> others = workers.entrySet().iterator();
    while (tasks.size() < MAX_TASKS && others.hasNext()) {
      Task task = taskOf(others.next());
      tasks.putIfAbsent(task.thread, task);
    }
    return List.copyOf(tasks.values());
  }

  private void refresh(long now) {
    found = found.stream().filter(this::stillRuns).toList();
    if (found.size() < MAX_TASKS / 2
        && now - scannedAt >= workers.size() * PAUSE_NANOS_PER_THREAD) {
      scannedAt = now;
      found = scan();
    }
  }

  private List<Task> scan() {
    PriorityQueue<Task> youngestFirst =
        new PriorityQueue<>((a, b) -> Long.signum(b.startedAt - a.startedAt));
    for (Map.Entry<Thread, VirtualWorker> each : workers.entrySet()) {
      if (youngestFirst.size() < MAX_TASKS) {
        youngestFirst.add(taskOf(each));
      } else if (each.getValue().listedAt - youngestFirst.element().startedAt < 0) {
        youngestFirst.remove();
        youngestFirst.add(taskOf(each));
      }
    }
    return List.copyOf(youngestFirst);
  }

  private static Task taskOf(Map.Entry<Thread, VirtualWorker> each) {
    return new Task(each.getKey(), each.getValue(), each.getValue().listedAt);
  }

  private boolean stillRuns(Task task) {
    return workers.containsKey(task.thread);
  }
}
