package dev.millrace.engine.lane;

import java.util.List;

/** What the lanes need from their pool. */
public interface LaneHost {
  /** Gets a worker for a task that has become runnable. It may start a thread, and never throws. */
  void signalWorker();

  /** Admits the submitters of plain tasks that wait for the room which a lane has just freed. */
  void roomFreed();

  /** Returns how many more tasks the pool could run at its maximum size. It takes no lock. */
  int freeThreads();

  /** Returns at least the holders whose tasks are finishing. The caller holds the lanes' lock. */
  List<? extends PermitHolder> finishingHolders();

  /** Returns about when the first plain task arrived, or the present time. It takes no lock. */
  long firstPlainArrival();

  /** Returns the workers and spares that hold a permit of the lane. It takes no lock. */
  List<PermitHolder> holdersIn(LaneQueue lane);
}
