package dev.millrace.internal.timer;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A binary heap that puts the timers of the current tick in exact order. Its stripe guards it. */
final class TimerHeap extends Place {
  private static final int MIN_LENGTH = 8;
  private static final int MIN_SHRINKING_LENGTH = 1024;

  private @Nullable Timer[] timers = new Timer[MIN_LENGTH];
  private int size;

  TimerHeap(Stripe stripe) {
    super(stripe);
  }

  @Nullable Timer first() {
    return timers[0];
  }

  void add(Timer timer) {
    if (size == timers.length) {
      timers = Arrays.copyOf(timers, 2 * size);
    }
    put(raise(size++, timer), timer);
  }

  void remove(Timer timer) {
    int slot = timer.slot();
    Timer last = get(--size);
    timers[size] = null;
    timer.storedAt(null, 0);
    if (slot < size) {
      int raised = raise(slot, last);
      put(raised == slot ? lower(slot, last) : raised, last);
    }
    if (timers.length >= MIN_SHRINKING_LENGTH && size < timers.length / 4) {
      timers = Arrays.copyOf(timers, timers.length / 2);
    }
  }

  void forEach(Consumer<Timer> action) {
    for (int slot = 0; slot < size; slot++) {
      action.accept(get(slot));
    }
  }

  @SuppressWarnings("NullAway") // The slots below size are filled.
  private Timer get(int slot) {
    return timers[slot];
  }

  private void put(int slot, Timer timer) {
    timers[slot] = timer;
    timer.storedAt(this, slot);
  }

  /** Moves later parents down into the gap, and returns where the timer belongs. */
  private int raise(int gap, Timer timer) {
    while (gap > 0) {
      int parent = (gap - 1) / 2;
      if (Timer.compare(get(parent), timer) <= 0) {
        break;
      }
      put(gap, get(parent));
      gap = parent;
    }
    return gap;
  }

  /** Moves earlier children up into the gap, and returns where the timer belongs. */
  private int lower(int gap, Timer timer) {
    while (gap < size / 2) {
      int child = 2 * gap + 1;
      if (child + 1 < size && Timer.compare(get(child + 1), get(child)) < 0) {
        child++;
      }
      if (Timer.compare(timer, get(child)) <= 0) {
        break;
      }
      put(gap, get(child));
      gap = child;
    }
    return gap;
  }
}
