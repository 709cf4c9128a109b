package dev.millrace.monitor.internal.delivery;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.support.DaemonPools;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.monitor.internal.support.ThrottledLog;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Hands each notice to every receiver. Each has a bounded backlog and a thread to itself, so that
 * one which is slow or dead holds up nothing else.
 */
public final class Receivers implements AutoCloseable {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  private final List<Outbox> outboxes;

  /** The keys name the receivers in log lines and in thread names. */
  public Receivers(Map<String, Receiver> receivers) {
    this.outboxes =
        receivers.entrySet().stream()
            .map(one -> new Backlog(one.getKey(), one.getValue(), System::nanoTime, new Random()))
            .map(Outbox::new)
            .toList();
  }

  /** Never blocks. */
  public void send(Notice notice) {
    outboxes.forEach(outbox -> outbox.send(notice));
  }

  @Override
  public void close() {
    outboxes.forEach(Outbox::shutdown);
    long start = System.nanoTime();
    for (Outbox outbox : outboxes) {
      outbox.awaitOrStop(CLOSE_TIMEOUT.minusNanos(System.nanoTime() - start));
    }
  }

  /** Delivers a backlog's messages as they fall due. */
  private static final class Outbox {
    private final Backlog backlog;
    private final ThreadPoolExecutor thread;

    /** Guarded by this, so that the interrupt which follows it is not cleared unseen. */
    private boolean stopped;

    Outbox(Backlog backlog) {
      this.backlog = backlog;
      // One queued drain() is enough: it starts after the notices whose own were discarded.
      this.thread =
          DaemonPools.serialForCaller(
              1, "millrace-alarms-" + backlog.name, new ThreadPoolExecutor.DiscardPolicy());
    }

    synchronized void send(Notice notice) {
      backlog.add(notice);
      notifyAll();
      thread.execute(this::drain);
    }

    synchronized void shutdown() {
      thread.shutdown();
      notifyAll();
    }

    void awaitOrStop(Duration timeout) {
      DaemonPools.await(thread, timeout);
      // Counted first: a listener that is interrupted returns, as if it had taken its notice.
      int left = backlog.undelivered();
      synchronized (this) {
        stopped = true;
      }
      thread.shutdownNow();
      backlog.receiver.abort();
      if (left > 0) {
        // Not the backlog's log, which may have used up its lines.
        new ThrottledLog()
            .warn(
                "The monitor closed with %s not delivered to %s."
                    .formatted(Text.count(left, "notice"), backlog.name),
                null);
      }
    }

    private void drain() {
      while (awaitDue()) {
        backlog.deliverNext();
      }
    }

    /** Closing brings no message forward, since a fleet's instances also stop together. */
    private synchronized boolean awaitDue() {
      while (!stopped) {
        Duration wait = backlog.untilDue();
        if (wait == null || (thread.isShutdown() && wait.compareTo(CLOSE_TIMEOUT) > 0)) {
          return false;
        }
        // Only the flag stops this loop. A listener may leave its thread interrupted.
        Thread.interrupted();
        if (wait.isZero()) {
          return true;
        }
        try {
          NANOSECONDS.timedWait(this, wait.toNanos());
        } catch (InterruptedException stopping) {
          // The loop reads the flag.
        }
      }
      return false;
    }
  }
}
