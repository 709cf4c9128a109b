package dev.millrace.monitor.internal.inspection;

import dev.millrace.stats.RunningTask;
import java.time.Duration;
import java.util.List;

/** The task that has been running longest, without a reference to it. */
public record OldestRun(String id, String thread, Duration age) {
  public static final OldestRun NONE = new OldestRun("", "", Duration.ZERO);

  static OldestRun of(List<RunningTask> oldestFirst) {
    if (oldestFirst.isEmpty()) {
      return NONE;
    }
    RunningTask task = oldestFirst.get(0);
    return new OldestRun(task.id(), task.thread(), task.age());
  }

  /** Returns whether that is the same run, seen later. An older copy of Millrace gives no ids. */
  public boolean continuesAs(String laterId, String laterThread, Duration laterAge) {
    return id.equals(laterId)
        && (!id.isEmpty() || (thread.equals(laterThread) && laterAge.compareTo(age) >= 0));
  }
}
