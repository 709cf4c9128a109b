package dev.millrace.monitor.internal.delivery;

import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.delivery.Receiver.Cause;
import dev.millrace.monitor.internal.delivery.Receiver.Failure;
import dev.millrace.monitor.internal.delivery.Receiver.Item;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.monitor.internal.support.ThrottledLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Random;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The notices that wait for one receiver, and the time of its next message. Any thread may add a
 * notice; one thread delivers.
 *
 * <p>The instances of a fleet share a rate limit, meet the same events at the same moment, and know
 * nothing of each other. So only a new {@linkplain Notice#urgent urgent} notice is due at once.
 * Every other message, and every retry after "too fast", is due at a random time.
 *
 * <p>Invariant: a notice leaves only when it is delivered, or with a line in the log. "Too fast"
 * alone never removes one. The lock is not held while the receiver or the log runs.
 */
public final class Backlog {
  public static final int CAPACITY = 1_000;

  private static final long SECOND = Duration.ofSeconds(1).toNanos();
  private static final long MINUTE = Duration.ofMinutes(1).toNanos();

  /** The pauses are 1, 5 and 25 s. After "too fast" they go on growing, up to a limit. */
  private static final int PAUSE_FACTOR = 5;

  private static final int RETRIES_AFTER_ERROR = 3;

  private record Entry(Notice notice, long addedAt) {}

  final String name;
  final Receiver receiver;

  private final LongSupplier nanoClock;
  private final Random random;
  private final long minInterval;
  private final long spread;
  private final ThrottledLog log = new ThrottledLog();

  // Guarded by this.
  private final List<Entry> waiting = new ArrayList<>();
  private List<Entry> inFlight = List.of();
  private boolean overflowed;
  private boolean newUrgent;
  private int errorsInARow;
  private int tooFastInARow;

  /** When the next message is due, unless an urgent notice arrives. */
  private long dueAt;

  /** Not even an urgent notice is sent before this. */
  private long notBefore;

  /** The name stands for the receiver in log lines and in its thread's name. */
  public Backlog(String name, Receiver receiver, LongSupplier nanoClock, Random random) {
    this.name = name;
    this.receiver = receiver;
    this.nanoClock = nanoClock;
    this.random = random;
    this.minInterval = receiver.pace().minInterval().toNanos();
    this.spread = receiver.pace().spread().toNanos();
    this.notBefore = nanoClock.getAsLong();
  }

  public synchronized void add(Notice notice) {
    long now = nanoClock.getAsLong();
    if (waiting.isEmpty()) {
      dueAt = now + randomUpTo(spread);
    }
    while (waiting.size() >= CAPACITY) {
      waiting.remove(0);
      overflowed = true;
    }
    waiting.add(new Entry(notice, now));
    newUrgent |= notice.urgent();
  }

  /** Returns the time until the next message is due, or null if no notice waits. */
  public synchronized @Nullable Duration untilDue() {
    long now = nanoClock.getAsLong();
    return waiting.isEmpty()
        ? null
        : Duration.ofNanos(Math.max(Math.max(notBefore - now, newUrgent ? 0 : dueAt - now), 0));
  }

  synchronized int undelivered() {
    return waiting.size() + inFlight.size();
  }

  /** Sends one message, and sets the time of the next. A notice must be waiting. */
  public void deliverNext() {
    List<Item> message = take();
    if (resetOverflowed()) {
      log.warn(
          "The alarm receiver %s fell %s behind, and the oldest were dropped."
              .formatted(name, Text.count(CAPACITY, "notice")),
          null);
    }
    Failure failure = null;
    try {
      failure = receiver.receive(message);
    } catch (RuntimeException | Error e) {
      log.warn("The alarm receiver " + name + " threw.", e);
    }
    String warning = settle(failure);
    if (warning != null) {
      log.warn("The alarm receiver %s (%s) %s".formatted(name, receiver, warning), null);
    }
  }

  private synchronized boolean resetOverflowed() {
    boolean was = overflowed;
    overflowed = false;
    return was;
  }

  private synchronized List<Item> take() {
    long now = nanoClock.getAsLong();
    IdentityHashMap<Item, Entry> entries = new IdentityHashMap<>();
    List<Item> items = new ArrayList<>();
    for (Entry entry : waiting) {
      Item item = new Item(entry.notice(), Duration.ofNanos(now - entry.addedAt()));
      entries.put(item, entry);
      items.add(item);
    }
    List<Item> message = receiver.select(Collections.unmodifiableList(items));
    inFlight = message.stream().map(entries::get).toList();
    inFlight.forEach(waiting::remove);
    newUrgent = false;
    return message;
  }

  /** Puts the message back if it is to be tried again, and returns what to log, if anything. */
  private synchronized @Nullable String settle(@Nullable Failure failure) {
    List<Entry> sent = inFlight;
    inFlight = List.of();
    Cause cause = failure == null ? null : failure.cause();
    errorsInARow = cause == Cause.ERROR ? errorsInARow + 1 : 0;
    tooFastInARow = cause == Cause.TOO_FAST ? tooFastInARow + 1 : 0;
    long now = nanoClock.getAsLong();
    long rest = Math.max(minInterval, failure == null ? 0 : failure.retryAfter().toNanos());

    if (failure == null || cause == Cause.REFUSED || errorsInARow > RETRIES_AFTER_ERROR) {
      errorsInARow = 0;
      notBefore = now + rest;
      dueAt = now + delayOfWaiting();
      return failure == null ? null : lost(sent, failure);
    }
    waiting.addAll(0, sent);
    if (cause == Cause.ERROR) {
      notBefore = now + Math.max(rest, pause(errorsInARow));
      dueAt = notBefore;
      return null;
    }
    // The pauses must grow long enough for a whole fleet's retries to fit into the rate limit.
    long pause = Math.min(pause(tooFastInARow), Math.max(spread / 2, MINUTE));
    notBefore = now + Math.max(rest, SECOND);
    dueAt = notBefore + Math.max(pause / 2 + randomUpTo(pause), delayOfWaiting());
    return tooFastInARow == RETRIES_AFTER_ERROR + 1
        ? "is over its rate limit: %s. Its notices are kept, and will be late."
            .formatted(failure.reason())
        : null;
  }

  private static String lost(List<Entry> sent, Failure failure) {
    return sent.size() == 1
        ? "did not take a notice: %s. The notice: %s"
            .formatted(failure.reason(), sent.get(0).notice())
        : "did not take %s: %s. The first: %s"
            .formatted(Text.count(sent.size(), "notice"), failure.reason(), sent.get(0).notice());
  }

  private long delayOfWaiting() {
    return waiting.stream().anyMatch(entry -> entry.notice().urgent()) ? 0 : randomUpTo(spread);
  }

  /** The cast saturates, so a long run of failures cannot overflow. */
  private static long pause(int failuresInARow) {
    return (long) (SECOND * Math.pow(PAUSE_FACTOR, failuresInARow - 1));
  }

  private long randomUpTo(long nanos) {
    return (long) (random.nextDouble() * (double) nanos);
  }
}
