package dev.millrace.internal.timer;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A binary heap that puts the timers of the current tick in exact order. Its stripe's lock guards
 * it.
 *
 * <p>A timer keeps one slot for as long as it is here, and only numbers move through the heap. So
 * sifting reads no timer and runs no write barrier. It makes no call either, and so cannot overflow
 * the stack halfway.
 */
final class TimerHeap extends TimerContainer {
  private static final int MIN_LENGTH = 8;
  private static final int MIN_SHRINKING_LENGTH = 1024;

  // By slot.
  private @Nullable Timer[] timers = {};
  private long[] sequences = {};
  private int[] positions = {};

  // By position in the heap. The slots from position size on are free.
  private int[] slots = {};
  private long[] deadlines = {};

  private int size;

  TimerHeap(Stripe stripe) {
    super(stripe);
  }

  @Nullable Timer first() {
    return size == 0 ? null : timers[slots[0]];
  }

  void add(Timer timer, long deadline) {
    if (size == timers.length) {
      resize(Math.max(2 * size, MIN_LENGTH));
    }
    int slot = slots[size];
    sequences[slot] = timer.sequence();
    update(timer, this, slot, deadline);
  }

  void remove(Timer timer) {
    update(timer, null, timer.slot(), 0);
    if (size == 0 && timers.length >= MIN_SHRINKING_LENGTH) {
      try {
        resize(MIN_LENGTH);
      } catch (OutOfMemoryError | StackOverflowError e) {
        // The long arrays will do.
      }
    }
  }

  /** Adds a timer, or with no container removes it, and restores the order. */
  private void update(Timer timer, @Nullable TimerHeap container, int slot, long deadline) {
    timer.storedAt(container, slot); // The only call, and so the first step.
    int hole;
    if (container != null) {
      timers[slot] = timer;
      hole = size++;
    } else {
      timers[slot] = null;
      hole = positions[slot];
      int freed = slot;
      slot = slots[--size];
      deadline = deadlines[size];
      slots[size] = freed;
      if (hole == size) {
        return;
      }
    }
    // The hole sinks to a leaf, and rises from there to where the entry belongs.
    for (int child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
      int right = child + 1;
      if (right < size
          && (deadlines[right] == deadlines[child]
              ? sequences[slots[right]] < sequences[slots[child]]
              : deadlines[right] < deadlines[child])) {
        child = right;
      }
      deadlines[hole] = deadlines[child];
      slots[hole] = slots[child];
      positions[slots[hole]] = hole;
      hole = child;
    }
    while (hole > 0) {
      int parent = (hole - 1) / 2;
      if (deadlines[parent] == deadline
          ? sequences[slots[parent]] <= sequences[slot]
          : deadlines[parent] < deadline) {
        break;
      }
      deadlines[hole] = deadlines[parent];
      slots[hole] = slots[parent];
      positions[slots[hole]] = hole;
      hole = parent;
    }
    deadlines[hole] = deadline;
    slots[hole] = slot;
    positions[slot] = hole;
  }

  /** Replaces the arrays, all or none. The heap must be full or empty. */
  private void resize(int length) {
    @Nullable Timer[] newTimers = Arrays.copyOf(timers, length);
    long[] newSequences = Arrays.copyOf(sequences, length);
    int[] newPositions = Arrays.copyOf(positions, length);
    int[] newSlots = Arrays.copyOf(slots, length);
    deadlines = Arrays.copyOf(deadlines, length);
    timers = newTimers;
    sequences = newSequences;
    positions = newPositions;
    slots = newSlots;
    for (int free = size; free < length; free++) {
      slots[free] = free;
    }
  }

  void forEach(Consumer<Timer> action) {
    for (Timer timer : timers) {
      if (timer != null) {
        action.accept(timer);
      }
    }
  }
}
