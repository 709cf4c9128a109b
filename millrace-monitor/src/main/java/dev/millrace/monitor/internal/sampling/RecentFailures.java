package dev.millrace.monitor.internal.sampling;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.stats.TaskFailure;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Examples of a pool's failures, as text. Only a few of each exception type are taken in an
 * interval, and the oldest of the commonest type is evicted first. So a burst of failures is cheap,
 * and does not push out a rare one.
 */
public final class RecentFailures {
  public static final int KEPT = 20;
  public static final int PER_TYPE_AND_INTERVAL = 5;

  /** One failure. {@code serial} is unique in its pool. */
  public record Example(
      long serial, Instant time, TaskFailure.Kind kind, String type, String task, String trace) {}

  private final Describer describer;
  private final Executor background;

  /** How many examples of each exception type were taken in this interval. */
  private final Map<String, AtomicInteger> taken = new ConcurrentHashMap<>();

  // Guarded by this. Oldest first.
  private final List<Example> examples = new ArrayList<>();
  private long serial;

  public RecentFailures(Describer describer, Executor background) {
    this.describer = describer;
    this.background = background;
  }

  /** Called by workers. Past the limit it writes nothing, so that they do not contend. */
  public void offer(TaskFailure failure) {
    String type = failure.cause().getClass().getName();
    AtomicInteger count = taken.get(type);
    if (count == null) {
      count = taken.computeIfAbsent(type, unused -> new AtomicInteger());
    }
    if (count.get() >= PER_TYPE_AND_INTERVAL || count.incrementAndGet() > PER_TYPE_AND_INTERVAL) {
      return;
    }
    Instant time = Instant.now();
    background.execute(
        () ->
            add(
                time,
                failure.kind(),
                type,
                describer.name(failure.task()),
                describer.trace(failure.cause())));
  }

  public void endInterval() {
    taken.clear();
  }

  public synchronized List<Example> oldestFirst() {
    return List.copyOf(examples);
  }

  private synchronized void add(
      Instant time, TaskFailure.Kind kind, String type, String task, String trace) {
    examples.add(new Example(++serial, time, kind, type, task, trace));
    if (examples.size() > KEPT) {
      Map<String, Long> counts = examples.stream().collect(groupingBy(Example::type, counting()));
      examples.remove(
          Collections.max(
              examples,
              comparing((Example example) -> counts.getOrDefault(example.type(), 0L))
                  .thenComparing(example -> -example.serial())));
    }
  }
}
