package dev.millrace.stress;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.KeyedExecutor;
import dev.millrace.MillraceExecutor;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** A key's queue is made, or forgotten, just as another task arrives for that key. */
public final class KeyStress {
  private KeyStress() {}

  /** Tasks of one key on two threads, which add to a plain field. */
  private static final class Counter {
    private static final long HOLD_NANOS = 100_000;

    private final MillraceExecutor pool =
        Ticks.without(new MillraceExecutor(2, 2, 1, HOURS, Queues.fifo(8)));
    private final KeyedExecutor<String> keyed = pool.keyed("keys");
    private int count;

    Counter() {
      pool.prestartAllCoreThreads();
    }

    /** The task gives way between its read and its write, so that an overlap loses an update. */
    void addOne() {
      keyed.execute(
          "key",
          () -> {
            int seen = count;
            for (long start = System.nanoTime(); System.nanoTime() - start < HOLD_NANOS; ) {
              Thread.yield();
            }
            count = seen + 1;
          });
    }

    void read(LL_Result result) {
      pool.shutdown();
      result.r1 = Watchdog.terminates(pool) ? count : "hung";
      result.r2 = pool.lane("keys").stats().keys();
    }
  }

  /** The result: the count, and the keys that the lane still holds. */
  @JCStressTest
  @Outcome(id = "2, 0", expect = ACCEPTABLE, desc = "The second task saw the first one's write.")
  @Outcome(expect = FORBIDDEN, desc = "They overlapped, a write was missed, or the key was kept.")
  @State
  public static class FirstTasksOfAKeyHappenOneBeforeTheOther {
    private final Counter counter = new Counter();
    private final StartingLine line = new StartingLine();

    @Actor
    public void first() {
      line.cross(1_000);
      counter.addOne();
    }

    @Actor
    public void second() {
      line.cross(1_000);
      counter.addOne();
    }

    @Arbiter
    public void outcome(LL_Result result) {
      counter.read(result);
    }
  }

  /** Were the first of two tasks to join a forgotten queue, the second would run beside it. */
  @JCStressTest
  @Outcome(id = "3, 0", expect = ACCEPTABLE, desc = "Each task saw the write of the one before.")
  @Outcome(expect = FORBIDDEN, desc = "They overlapped, a write was missed, or the key was kept.")
  @State
  public static class KeyGoingIdleKeepsItsOrder {
    private final Counter counter = new Counter();
    private final WorkerRace race = new WorkerRace();

    @Actor
    public void starter() {
      counter.keyed.execute(
          "key",
          () -> {
            race.task();
            counter.count++;
          });
      race.standAside();
    }

    @Actor
    public void submitter(LL_Result result) {
      race.awaitEndOfTask();
      counter.addOne();
      counter.addOne();
      counter.read(result);
      race.finish(counter.pool);
    }
  }
}
