package dev.millrace.internal.timer;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Timers that each know their index here, so any can leave at once. The stripe's lock guards it.
 */
abstract class TimerArray {
  private static final int MIN_LENGTH = 4;

  final Stripe stripe;
  private @Nullable Timer[] timers = new Timer[MIN_LENGTH];
  private int size;

  TimerArray(Stripe stripe) {
    this.stripe = stripe;
  }

  final int size() {
    return size;
  }

  @SuppressWarnings("NullAway") // The slots below size are filled.
  final Timer get(int slot) {
    return timers[slot];
  }

  final void put(int slot, Timer timer) {
    timers[slot] = timer;
    timer.storedAt(this, slot);
  }

  final void append(Timer timer) {
    if (size == timers.length) {
      timers = Arrays.copyOf(timers, size + size / 2);
    }
    put(size++, timer);
  }

  /** Removes a timer and fills its slot with the last one. Returns whether one was moved. */
  final boolean swapOut(int slot) {
    get(slot).storedAt(null, 0);
    size--;
    if (slot < size) {
      put(slot, get(size));
    }
    timers[size] = null;
    if (timers.length > 16 * MIN_LENGTH && size < timers.length / 4) {
      timers = Arrays.copyOf(timers, timers.length / 2);
    }
    return slot < size;
  }

  final void copyTo(List<Timer> target) {
    for (int slot = 0; slot < size; slot++) {
      target.add(get(slot));
    }
  }
}
