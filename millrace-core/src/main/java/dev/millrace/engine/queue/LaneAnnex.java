package dev.millrace.engine.queue;

import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.internal.queue.Channel;
import java.util.List;
import java.util.Objects;

/** Shows the lanes' tasks to the plain queue, and so to {@code getQueue()}. */
final class LaneAnnex implements Channel.Annex {
  private final LaneRegistry registry;
  private final Lanes lanes;

  LaneAnnex(LaneRegistry registry) {
    this.registry = registry;
    this.lanes = registry.lanes;
  }

  @Override
  public int size() {
    return lanes.queued();
  }

  @Override
  public int runnable() {
    return lanes.runnable();
  }

  @Override
  public List<?> elements(int atMost) {
    return registry.contents.snapshot(atMost).stream().map(task -> task.entry).toList();
  }

  @Override
  public boolean remove(Object element) {
    return lanes.remove(taskOf(element));
  }

  private static LaneTask taskOf(Object element) {
    return Objects.requireNonNull(LaneTask.of((Runnable) element));
  }
}
