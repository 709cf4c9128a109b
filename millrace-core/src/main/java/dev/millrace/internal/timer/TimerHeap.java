package dev.millrace.internal.timer;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A binary heap that puts the timers of the current tick in exact order. Its stripe guards it.
 *
 * <p>The array holds each timer exactly once at every call, so a stack overflow can spoil only the
 * order and the slots that the timers know. The next operation restores those.
 */
final class TimerHeap extends Place {
  private static final int MIN_LENGTH = 8;
  private static final int MIN_SHRINKING_LENGTH = 1024;

  private @Nullable Timer[] timers = new Timer[MIN_LENGTH];
  private int size;
  private boolean spoiled;

  TimerHeap(Stripe stripe) {
    super(stripe);
  }

  @Nullable Timer first() {
    repairIfSpoiled();
    return timers[0];
  }

  void add(Timer timer) {
    repairIfSpoiled();
    if (size == timers.length) {
      timers = Arrays.copyOf(timers, 2 * size);
    }
    timer.storedAt(this, size);
    timers[size++] = timer;
    try {
      raise(size - 1);
    } catch (StackOverflowError e) {
      spoiled = true;
    }
  }

  void remove(Timer timer) {
    repairIfSpoiled();
    shrinkIfSparse();
    int slot = timer.slot();
    timer.storedAt(null, 0);
    timers[slot] = timers[--size];
    timers[size] = null;
    try {
      if (slot < size && raise(slot) == slot) {
        lower(slot);
      }
    } catch (StackOverflowError e) {
      spoiled = true;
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

  private void repairIfSpoiled() {
    if (spoiled) {
      for (int slot = 0; slot < size; slot++) {
        raise(slot);
      }
      spoiled = false;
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
  private int raise(int slot) {
    Timer timer = get(slot);
    while (slot > 0 && Timer.compare(get((slot - 1) / 2), timer) > 0) {
      slot = swap(slot, (slot - 1) / 2);
    }
    timer.storedAt(this, slot);
    return slot;
  }

  /** Moves a timer down past earlier children. */
  private void lower(int slot) {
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
