package dev.millrace.monitor.internal.console;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.monitor.internal.support.ThrottledLog;
import dev.millrace.stats.RunningTask;
import dev.millrace.task.TaskInspector;
import java.util.List;

/** Lists a pool's running tasks as JSON, and interrupts one of them. */
final class RunningTasks {
  private static final int MAX_LISTED = 100;
  private static final int MAX_FRAMES = 100;

  private final Describer describer;

  /** No interrupt goes unrecorded. */
  private final ThrottledLog log = new ThrottledLog(Integer.MAX_VALUE);

  RunningTasks(Describer describer) {
    this.describer = describer;
  }

  /** Returns the tasks that have been running longest. */
  ObjectNode list(TaskInspector pool, PoolSummary summary, boolean withStacks) {
    List<RunningTask> running = pool.runningTasks(withStacks);
    // A pool of virtual threads lists only its oldest tasks.
    int total = Math.max(running.size(), running.size() > MAX_LISTED ? summary.busyThreads() : 0);
    ObjectNode view = Json.object().put("total", total);
    ArrayNode tasks = view.putArray("tasks");
    long start = System.nanoTime();
    for (RunningTask task : running.subList(0, Math.min(running.size(), MAX_LISTED))) {
      boolean hasTime = System.nanoTime() - start < Describer.TIMEOUT.toNanos();
      tasks
          .addObject()
          .put("run", task.id())
          .put("task", hasTime ? describer.name(task.task()) : Describer.typeOf(task.task()))
          .put("thread", Text.line(task.thread()))
          .put("ageMillis", task.age().toMillis())
          .set("stack", frames(task.stack()));
    }
    return view;
  }

  /** Interrupts that run and logs it, or returns false if it has ended. */
  boolean interrupt(RegisteredPool pool, TaskInspector tasks, String runId, String source) {
    RunningTask task =
        tasks.runningTasks(false).stream()
            .filter(running -> running.id().equals(runId))
            .findFirst()
            .orElse(null);
    if (task == null) {
      return false;
    }
    // Asked first, because a task that is ending may forget what it was doing.
    String name = describer.name(task.task());
    if (!tasks.interruptTask(runId)) {
      return false;
    }
    log.warn(
        "Pool \"%s\": %s interrupted the task \"%s\", which had been running for %s on %s."
            .formatted(
                Text.line(pool.name()),
                source,
                Text.line(name),
                Text.preciseDuration(task.age()),
                Text.line(task.thread())),
        null);
    return true;
  }

  /** Returns the innermost frames of a stack. */
  static ArrayNode frames(List<StackTraceElement> stack) {
    ArrayNode lines = Json.MAPPER.createArrayNode();
    stack.stream().limit(MAX_FRAMES).forEach(frame -> lines.add(Text.frame(frame)));
    if (stack.size() > MAX_FRAMES) {
      lines.add("... " + (stack.size() - MAX_FRAMES) + " more");
    }
    return lines;
  }
}
