package dev.millrace.internal.timer;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A binary heap that puts the timers of the current tick in exact order. Its stripe's lock guards
 * it.
 *
 * <p>The array holds each timer exactly once at every call, so a stack overflow can corrupt only
 * the order and the slot numbers that the timers record. The next operation repairs those.
 */
final class TimerHeap extends TimerContainer {
  private static final int MIN_LENGTH = 8;
  private static final int MIN_SHRINKING_LENGTH = 1024;

  private @Nullable Timer[] timers = new Timer[MIN_LENGTH];
  private int size;
  private boolean needsRepair;

  TimerHeap(Stripe stripe) {
    super(stripe);
  }

  @Nullable Timer first() {
    repairIfNeeded();
    return timers[0];
  }

  void add(Timer timer) {
    repairIfNeeded();
    if (size == timers.length) {
      timers = Arrays.copyOf(timers, 2 * size);
    }
    timer.storedAt(this, size);
    timers[size++] = timer;
    try {
      siftUp(size - 1);
    } catch (StackOverflowError e) {
      needsRepair = true;
    }
  }

  void remove(Timer timer) {
    repairIfNeeded();
    shrinkIfSparse();
    int slot = timer.slot();
    timer.storedAt(null, 0);
    timers[slot] = timers[--size];
    timers[size] = null;
    try {
      if (slot < size && siftUp(slot) == slot) {
        siftDown(slot);
      }
    } catch (StackOverflowError e) {
      needsRepair = true;
    }
  }

  private void shrinkIfSparse() {
    if (timers.length >= MIN_SHRINKING_LENGTH && size <= timers.length / 4) {
      try {
        timers = Arrays.copyOf(timers, timers.length / 2);
      } catch (OutOfMemoryError e) {
        // The long array will do.
      }
    }
  }

  private void repairIfNeeded() {
    if (needsRepair) {
      for (int slot = 0; slot < size; slot++) {
        siftUp(slot);
      }
      needsRepair = false;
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

  /** Moves a timer up past later parents, and returns its new slot. */
  private int siftUp(int slot) {
    Timer timer = get(slot);
    while (slot > 0 && Timer.compare(get((slot - 1) / 2), timer) > 0) {
      slot = swap(slot, (slot - 1) / 2);
    }
    timer.storedAt(this, slot);
    return slot;
  }

  /** Moves a timer down past earlier children. */
  private void siftDown(int slot) {
    Timer timer = get(slot);
    while (slot < size / 2) {
      int child = 2 * slot + 1;
      if (child + 1 < size && Timer.compare(get(child + 1), get(child)) < 0) {
        child++;
      }
      if (Timer.compare(timer, get(child)) <= 0) {
        break;
      }
      slot = swap(slot, child);
    }
    timer.storedAt(this, slot);
  }

  /** Moves the timer at {@code from} to {@code to}, which it returns, and the other one back. */
  private int swap(int from, int to) {
    Timer displaced = get(to);
    timers[to] = timers[from];
    timers[from] = displaced;
    displaced.storedAt(this, from);
    return to;
  }
}
