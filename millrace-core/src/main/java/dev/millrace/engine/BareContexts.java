package dev.millrace.engine;

import dev.millrace.internal.support.Deadline;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The {@link AgentContext}s of tasks that wait with no {@link Envelope}: in a queue of the user's,
 * or wherever a handler has put them. Without an agent it stays empty.
 *
 * <p>One task object can be queued many times, so each has a line of contexts, and each run takes
 * one. A user can also take tasks out of the queue without our knowing, and their contexts must not
 * pass to later submissions. So a context is <em>queued</em> while its task is believed to wait,
 * and otherwise <em>doubtful</em>: used only by a run that finds no queued one.
 *
 * <p>The monitor guards every line. The user's queue is never called under it.
 */
final class BareContexts {
  /** How long a worker is given to get from taking a task to claiming its context. */
  private static final long CLAIM_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  /** The longest queue that a submitter looks through. */
  private static final int MAX_SEARCHED = 64;

  /** How far a line may outgrow the queue: it also serves tasks on their way in and out. */
  private static final int SLACK = 1024;

  private final Engine engine;
  private final WeakTaskMap<Line> lines = new WeakTaskMap<>();

  /** Each part is oldest first. */
  private static final class Line {
    final Deque<AgentContext> queued = new ArrayDeque<>(1);
    final Deque<AgentContext> doubtful = new ArrayDeque<>(1);

    int size() {
      return queued.size() + doubtful.size();
    }
  }

  BareContexts(Engine engine) {
    this.engine = engine;
  }

  /** Keeps the context of an entry whose task is about to be offered to the queue. */
  void beforeOffer(Runnable entry) {
    AgentContext context = Envelope.agentContextOf(entry);
    if (context != null) {
      doubtThoseThatLeft(Envelope.taskOf(entry));
      add(Envelope.taskOf(entry), context, true);
    }
  }

  /** Keeps the context of an entry whose task a handler is about to get, and may queue. */
  void beforeHandler(Runnable entry) {
    AgentContext context = Envelope.agentContextOf(entry);
    if (context != null) {
      add(Envelope.taskOf(entry), context, false);
    }
  }

  /** Gives a context back to an entry whose task is not in the queue after all. */
  void takeBack(Runnable entry) {
    AgentContext context = Envelope.agentContextOf(entry);
    Runnable task = Envelope.taskOf(entry);
    if (context != null && !remove(task, context)) {
      ((Envelope) entry).agentContext = claim(task); // Another run of that object took ours.
    }
  }

  /** Takes out the context of a task that has left the queue. */
  @Nullable AgentContext claim(Object task) {
    if (!AgentContext.PRESENT) {
      return null;
    }
    synchronized (this) {
      Line line = lines.get(task);
      if (line == null) {
        return null;
      }
      AgentContext context = line.queued.isEmpty() ? line.doubtful.pollLast() : line.queued.poll();
      forgetIfEmpty(task, line);
      return context;
    }
  }

  /** Lets go of the context of an entry whose future has ended. */
  void release(Runnable entry) {
    if (AgentContext.PRESENT) {
      AgentContext context =
          entry instanceof Envelope envelope ? envelope.agentContext : claim(entry);
      if (context != null) {
        context.release();
      }
    }
  }

  private void add(Runnable task, AgentContext context, boolean queued) {
    Line line;
    synchronized (this) {
      line = lines.get(task);
      if (line == null) {
        line = new Line();
        lines.put(task, line);
      }
      (queued ? line.queued : line.doubtful).add(context);
      if (line.size() <= SLACK) {
        return;
      }
    }
    int waiting = engine.queue.view().size();
    synchronized (this) {
      if (line.size() - SLACK > waiting) {
        (line.doubtful.size() > 1 ? line.doubtful : line.queued).poll();
      }
    }
  }

  /** If a task is not in the queue, and no worker claims its context, the user has taken it. */
  private void doubtThoseThatLeft(Runnable task) {
    AgentContext newest = newestQueued(task);
    BlockingQueue<Runnable> queue = engine.queue.view();
    if (newest == null || queue.remainingCapacity() == 0) {
      return; // Nothing can be taken out of a hand-off.
    }
    Deadline patience = new Deadline(CLAIM_NANOS);
    while (isAbsent(task, queue) && isQueued(task, newest)) {
      if (patience.remainingNanos() <= 0) {
        doubtUpTo(task, newest);
      }
      Thread.yield();
    }
  }

  private static boolean isAbsent(Runnable task, BlockingQueue<Runnable> queue) {
    return queue.size() <= MAX_SEARCHED
        && Arrays.stream(queue.toArray()).noneMatch(queued -> queued == task);
  }

  private synchronized @Nullable AgentContext newestQueued(Runnable task) {
    Line line = lines.get(task);
    return line == null ? null : line.queued.peekLast();
  }

  private synchronized boolean isQueued(Runnable task, AgentContext context) {
    Line line = lines.get(task);
    return line != null && line.queued.contains(context);
  }

  private synchronized void doubtUpTo(Runnable task, AgentContext last) {
    Line line = lines.get(task);
    if (line != null && line.queued.contains(last)) {
      while (line.doubtful.peekLast() != last) {
        line.doubtful.add(line.queued.remove());
      }
    }
  }

  private synchronized boolean remove(Runnable task, AgentContext context) {
    Line line = lines.get(task);
    if (line == null) {
      return false;
    }
    boolean removed =
        line.doubtful.removeLastOccurrence(context) || line.queued.removeLastOccurrence(context);
    forgetIfEmpty(task, line);
    return removed;
  }

  private void forgetIfEmpty(Object task, Line line) {
    if (line.size() == 0) {
      lines.remove(task);
    }
  }
}
