package dev.millrace.soak;

import dev.millrace.testing.FullHeap;
import dev.millrace.testing.FullStack;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs a pool of each kind while its callers, tasks and callbacks overflow their stacks, and while
 * the heap is really full. The drivers rest meanwhile, since their own bookkeeping allocates.
 */
final class Shortage {
  private static final Duration HEAP_FULL = Duration.ofMillis(150);
  private static final int MIN_HEAP_ERRORS = 6;
  private static final int CALLS_PER_FILL = 10;
  private static final long WAIT_NANOS = 10_000_000;
  private static final int MAX_WAITS = 500;

  private long rounds;
  private long tasks;
  private long overflows;
  private long outOfMemory;

  void runRound(SplittableRandom random) throws InterruptedException {
    rounds++;
    List<StarvedPool> pools = new ArrayList<>();
    List<Thread> callers = new ArrayList<>();
    for (Plan.Door door : Plan.Door.values()) {
      StarvedPool pool = new StarvedPool("soak-starved" + rounds, door, random.split());
      pools.add(pool);
      callers.add(new Thread(null, pool, "soak-starved-caller", FullStack.SMALL_STACK_BYTES));
    }
    Faults.expectShortage(true);
    callers.forEach(Thread::start);
    pools.forEach(StarvedPool::awaitReadyForFullHeap);
    FullHeap.hold(HEAP_FULL, () -> awaitHeapErrors(pools));
    pools.forEach(StarvedPool::heapIsFree);
    for (Thread caller : callers) {
      caller.join(Soak.HANG.toMillis());
      if (caller.isAlive()) {
        throw new AssertionError("A caller hangs in one of " + pools, Faults.first());
      }
    }
    for (StarvedPool pool : pools) {
      tasks += pool.endAndAudit();
      overflows += pool.overflows;
      outOfMemory += pool.outOfMemory;
    }
    Faults.expectShortage(false);
  }

  /**
   * Keeps the heap full until callers have met that, however slow the machine is. A collection may
   * free a region, which is room for every task that is left. So the callers get only a few calls
   * each time that the heap has been filled. No iterator is used, since that would allocate.
   */
  private static void awaitHeapErrors(List<StarvedPool> pools) {
    for (int waits = 0; waits < MAX_WAITS; waits++) {
      allowCalls(pools, CALLS_PER_FILL);
      LockSupport.parkNanos(WAIT_NANOS);
      int errors = 0;
      int callsLeft = 0;
      for (int i = 0; i < pools.size(); i++) {
        errors += pools.get(i).outOfMemory;
        callsLeft += pools.get(i).callsLeft();
      }
      if (errors >= MIN_HEAP_ERRORS || callsLeft == 0) {
        break;
      }
      FullHeap.topUp();
    }
    allowCalls(pools, Integer.MAX_VALUE);
  }

  private static void allowCalls(List<StarvedPool> pools, int calls) {
    for (int i = 0; i < pools.size(); i++) {
      pools.get(i).allowCalls(calls);
    }
  }

  long rounds() {
    return rounds;
  }

  long tasks() {
    return tasks;
  }

  long overflows() {
    return overflows;
  }

  long outOfMemory() {
    return outOfMemory;
  }
}
