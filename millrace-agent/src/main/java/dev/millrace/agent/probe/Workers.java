package dev.millrace.agent.probe;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.ThreadPoolExecutor;

/** The workers of one pool. The monitor guards the map, which changes only as they come and go. */
final class Workers {
  private final IdentityHashMap<Thread, WorkerSlot> slots = new IdentityHashMap<>(2);

  /** The size of the map. */
  private volatile int count;

  synchronized WorkerSlot ofCurrentThread(ThreadPoolExecutor pool, JdkProbe probe) {
    WorkerSlot slot = slots.get(Thread.currentThread());
    if (slot == null) {
      slot = WorkerSlot.ofCurrentThread(pool, probe);
      slots.put(slot.thread, slot);
      count = slots.size();
    }
    return slot;
  }

  synchronized void remove(WorkerSlot slot) {
    slots.remove(slot.thread, slot);
    count = slots.size();
  }

  int count() {
    return count;
  }

  /**
   * Returns the workers. It drops those whose end no hook saw, as that of one older than the agent.
   */
  List<WorkerSlot> alive() {
    List<WorkerSlot> all;
    synchronized (this) {
      all = new ArrayList<>(slots.values());
    }
    List<WorkerSlot> alive = new ArrayList<>(all.size());
    for (WorkerSlot slot : all) {
      if (slot.thread.isAlive()) {
        alive.add(slot);
      } else {
        remove(slot);
      }
    }
    return alive;
  }

  /** Returns the runs that are under way. Each is as old as the first call that found it. */
  List<WorkerSlot.Run> running(long now) {
    List<WorkerSlot.Run> runs = new ArrayList<>();
    for (WorkerSlot slot : alive()) {
      WorkerSlot.Run run = slot.running(now);
      if (run != null) {
        runs.add(run);
      }
    }
    return runs;
  }
}
