package dev.millrace.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.queue.WorkQueue;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.ZZZ_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** A thread that is about to wait in a queue, against the one that should end its wait. */
public final class QueueStress {
  /** A consumer spins for about 20 microseconds before it parks; the lag must reach past that. */
  private static final int PAST_THE_SPIN_NANOS =
      Runtime.getRuntime().availableProcessors() > 1 ? 26_000 : 1_500;

  private QueueStress() {}

  @JCStressTest
  @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "The consumer got the element.")
  @Outcome(expect = FORBIDDEN, desc = "The element was refused, or the consumer slept on.")
  @State
  public static class OfferWakesConsumerFallingAsleep {
    private final WorkQueue<Integer> queue = Queues.fifo(1);
    private final StartingLine line = new StartingLine();

    @Actor
    public void producer(ZZ_Result result) {
      line.cross(PAST_THE_SPIN_NANOS);
      result.r1 = queue.offer(1);
    }

    @Actor
    public void consumer(ZZ_Result result) {
      line.cross(300);
      result.r2 = Watchdog.inTime(nanos -> queue.poll(nanos, NANOSECONDS) != null);
    }
  }

  @JCStressTest
  @Outcome(id = "true, true, false", expect = ACCEPTABLE, desc = "Handed over.")
  @Outcome(id = "false, false, false", expect = ACCEPTABLE, desc = "They missed each other.")
  @Outcome(expect = FORBIDDEN, desc = "An element or a place was left behind.")
  @State
  public static class ConsumerGivingUpHonoursHandOff {
    private final WorkQueue<Integer> queue = Queues.fifo(0);
    private final StartingLine line = new StartingLine();

    @Actor
    public void producer(ZZZ_Result result) {
      line.cross(PAST_THE_SPIN_NANOS);
      result.r1 = queue.offer(1);
    }

    @Actor
    public void consumer(ZZZ_Result result) {
      line.cross(300);
      try {
        result.r2 = queue.poll(1, NANOSECONDS) != null;
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }

    @Arbiter
    public void leftBehind(ZZZ_Result result) {
      result.r3 = queue.iterator().hasNext() || queue.offer(2);
    }
  }

  @JCStressTest
  @Outcome(id = "true, 1, 2", expect = ACCEPTABLE, desc = "The producer got the room.")
  @Outcome(expect = FORBIDDEN, desc = "The producer slept on, or an element was lost.")
  @State
  public static class PollAdmitsProducerFallingAsleep {
    private final WorkQueue<Integer> queue = Queues.fifo(1);
    private final StartingLine line = new StartingLine();

    public PollAdmitsProducerFallingAsleep() {
      queue.add(1);
    }

    @Actor
    public void producer(LLL_Result result) {
      line.cross(500);
      result.r1 = Watchdog.inTime(nanos -> queue.offer(2, nanos, NANOSECONDS));
    }

    @Actor
    public void consumer(LLL_Result result) {
      line.cross(1_500);
      result.r2 = queue.poll();
    }

    @Arbiter
    public void queued(LLL_Result result) {
      result.r3 = queue.poll();
    }
  }

  @JCStressTest
  @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "They met.")
  @Outcome(expect = FORBIDDEN, desc = "Each slept, waiting for the other.")
  @State
  public static class WaitingProducerMeetsWaitingConsumer {
    private final WorkQueue<Integer> queue = Queues.oddFirst(0);
    private final StartingLine line = new StartingLine();

    @Actor
    public void producer(ZZ_Result result) {
      line.cross(1_000);
      result.r1 = Watchdog.inTime(nanos -> queue.offer(1, nanos, NANOSECONDS));
    }

    @Actor
    public void consumer(ZZ_Result result) {
      line.cross(1_000);
      result.r2 = Watchdog.inTime(nanos -> queue.poll(nanos, NANOSECONDS) != null);
    }
  }
}
