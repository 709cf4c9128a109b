package dev.millrace.monitor;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Hands each notice to every receiver. Each has a bounded queue and a thread to itself, so that one
 * which is slow or dead holds up nothing else.
 */
final class Receivers implements AutoCloseable {
  static final int NOTICES_IN_LINE = 1_000;

  private static final Duration CLOSING_TIME = Duration.ofSeconds(2);

  private final String instance;
  private final List<Outbox> outboxes;

  /** Takes the receivers by the names under which the log may mention them. */
  Receivers(String instance, Map<String, Receiver> receivers) {
    this.instance = instance;
    this.outboxes =
        receivers.entrySet().stream().map(one -> new Outbox(one.getKey(), one.getValue())).toList();
  }

  String instance() {
    return instance;
  }

  /** Never waits. */
  void send(AlarmNotice notice) {
    outboxes.forEach(outbox -> outbox.thread.execute(() -> outbox.deliver(notice)));
  }

  @Override
  public void close() {
    outboxes.forEach(outbox -> outbox.thread.shutdown());
    long start = System.nanoTime();
    for (Outbox outbox : outboxes) {
      int left = Daemons.finish(outbox.thread, CLOSING_TIME.minusNanos(System.nanoTime() - start));
      outbox.receiver.abort();
      if (left > 0) {
        new BoundedLog(1)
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
    final BoundedLog log = new BoundedLog(3);

    /** Set by the sender, and reported by our own thread, since the log may be what is slow. */
    final AtomicBoolean overflowed = new AtomicBoolean();

    Outbox(String name, Receiver receiver) {
      this.name = name;
      this.receiver = receiver;
      this.thread = Daemons.serial(NOTICES_IN_LINE, "millrace-alarms-" + name, this::dropOldest);
    }

    private void dropOldest(Runnable delivery, ThreadPoolExecutor full) {
      overflowed.set(true);
      new ThreadPoolExecutor.DiscardOldestPolicy().rejectedExecution(delivery, full);
    }

    void deliver(AlarmNotice notice) {
      if (overflowed.getAndSet(false)) {
        log.warn(
            "The alarm receiver %s fell %s behind, and the oldest were dropped."
                .formatted(name, Text.count(NOTICES_IN_LINE, "notice")),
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
