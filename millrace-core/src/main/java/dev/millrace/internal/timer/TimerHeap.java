package dev.millrace.internal.timer;

import org.jspecify.annotations.Nullable;

/** A binary heap that puts the few timers of the current tick in exact order. */
final class TimerHeap extends TimerArray {
  TimerHeap(Stripe stripe) {
    super(stripe);
  }

  @Nullable Timer first() {
    return size() == 0 ? null : get(0);
  }

  void add(Timer timer) {
    append(timer);
    put(raise(size() - 1, timer), timer);
  }

  void remove(int slot) {
    if (swapOut(slot)) {
      Timer moved = get(slot);
      int raised = raise(slot, moved);
      put(raised == slot ? lower(slot, moved) : raised, moved);
    }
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
    while (gap < size() / 2) {
      int child = 2 * gap + 1;
      if (child + 1 < size() && Timer.compare(get(child + 1), get(child)) < 0) {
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
