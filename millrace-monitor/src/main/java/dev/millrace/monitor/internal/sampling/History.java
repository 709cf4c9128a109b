package dev.millrace.monitor.internal.sampling;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * A pool's recent readings. Of a stretch in which nothing changes only the two ends are kept, so an
 * idle pool costs next to nothing.
 */
public final class History {
  private final long spanMillis;

  // Guarded by this. Times rise strictly.
  private final Deque<StoredReading> readings = new ArrayDeque<>();
  private boolean lastTwoEqual;

  History(Duration span) {
    this.spanMillis = span.toMillis();
  }

  synchronized void add(StoredReading reading) {
    long now = reading.epochMillis();
    // The wall clock can be set back.
    while (!readings.isEmpty() && readings.getLast().epochMillis() >= now) {
      readings.removeLast();
      lastTwoEqual = false;
    }
    boolean unchanged = !readings.isEmpty() && readings.getLast().at(now).equals(reading);
    if (unchanged && lastTwoEqual) {
      readings.removeLast();
    }
    lastTwoEqual = unchanged;
    readings.addLast(reading);
    forgetBefore(now - spanMillis);
  }

  private void forgetBefore(long start) {
    while (readings.getFirst().epochMillis() < start) {
      StoredReading old = readings.removeFirst();
      StoredReading next = readings.getFirst();
      if (next.epochMillis() > start && old.at(next.epochMillis()).equals(next)) {
        // A run of equal readings crosses the start of the span, so it now begins there.
        readings.addFirst(old.at(start));
      }
    }
  }

  /** Returns the readings taken after the time, oldest first. */
  public synchronized List<StoredReading> after(long epochMillis) {
    return readings.stream().filter(reading -> reading.epochMillis() > epochMillis).toList();
  }
}
