package dev.millrace.monitor.internal.delivery;

import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.support.DaemonPools;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.monitor.internal.support.ThrottledLog;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Hands each notice to every receiver. Each has a bounded queue and a thread to itself, so that one
 * which is slow or dead holds up nothing else.
 */
public final class Receivers implements AutoCloseable {
  public static final int QUEUE_CAPACITY = 1_000;

  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  private final List<Outbox> outboxes;

  /** The keys name the receivers in log lines and in thread names. */
  public Receivers(Map<String, Receiver> receivers) {
    this.outboxes =
        receivers.entrySet().stream().map(one -> new Outbox(one.getKey(), one.getValue())).toList();
  }

  /** Never blocks. */
  public void send(Notice notice) {
    outboxes.forEach(outbox -> outbox.thread.execute(() -> outbox.deliver(notice)));
  }

  @Override
  public void close() {
    outboxes.forEach(outbox -> outbox.thread.shutdown());
    long start = System.nanoTime();
    for (Outbox outbox : outboxes) {
      int left =
          DaemonPools.awaitOrStop(
              outbox.thread, CLOSE_TIMEOUT.minusNanos(System.nanoTime() - start));
      outbox.receiver.abort();
      if (left > 0) {
        // Not the outbox's log, which may have used up its lines.
        new ThrottledLog()
            .warn(
                "The monitor closed with %s not delivered to %s."
                    .formatted(Text.count(left, "notice"), outbox.name),
                null);
      }
    }
  }

  private static final class Outbox {
    final String name;
    final Receiver receiver;
    final ThreadPoolExecutor thread;
    final ThrottledLog log = new ThrottledLog();

    /** Set by send() and logged by the outbox's thread, since the log may be what is slow. */
    final AtomicBoolean overflowed = new AtomicBoolean();

    Outbox(String name, Receiver receiver) {
      this.name = name;
      this.receiver = receiver;
      this.thread = DaemonPools.serial(QUEUE_CAPACITY, "millrace-alarms-" + name, this::dropOldest);
    }

    private void dropOldest(Runnable delivery, ThreadPoolExecutor full) {
      overflowed.set(true);
      new ThreadPoolExecutor.DiscardOldestPolicy().rejectedExecution(delivery, full);
    }

    void deliver(Notice notice) {
      if (overflowed.getAndSet(false)) {
        log.warn(
            "The alarm receiver %s fell %s behind, and the oldest were dropped."
                .formatted(name, Text.count(QUEUE_CAPACITY, "notice")),
            null);
      }
      try {
        receiver.receive(notice);
      } catch (InterruptedException closing) {
        Thread.currentThread().interrupt();
      } catch (RuntimeException | Error e) {
        log.warn("The alarm receiver " + name + " threw.", e);
      }
    }
  }
}
