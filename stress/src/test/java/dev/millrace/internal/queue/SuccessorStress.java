package dev.millrace.internal.queue;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.internal.queue.IdleConsumers.Waiter;
import dev.millrace.stress.Queues;
import dev.millrace.stress.StartingLine;
import java.lang.reflect.Field;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/**
 * The last searcher leaves as an element arrives. Unless it took that element, either it or the
 * producer must wake the consumer that sleeps.
 *
 * <p>The sleeper is only an entry on the channel's stack, with no thread parked behind it. So two
 * CPUs are enough, and a lost wake-up is a state that can be read. That needs this package.
 */
@Outcome(id = "taken", expect = ACCEPTABLE, desc = "The searcher took the element.")
@Outcome(id = "woken", expect = ACCEPTABLE, desc = "The sleeper was woken for it.")
@Outcome(expect = FORBIDDEN, desc = "The element waits while a consumer sleeps.")
public abstract class SuccessorStress {
  private final StartingLine line = new StartingLine();
  private final Channel channel;
  private final Waiter sleeper;
  private boolean taken;

  SuccessorStress(Channel channel) {
    this.channel = channel;
    IdleConsumers idle = idleConsumersOf(channel);
    channel.declareReady();
    idle.startSearching(channel.capacity());
    sleeper = idle.prepareToPark();
    channel.declareReady(); // The searcher.
  }

  final void offer() {
    line.cross(300);
    channel.offer(1, null);
  }

  final void searchOnce() {
    line.cross(300);
    taken = channel.takeWaiting(0) != null;
  }

  final String fateOfElement() {
    if (taken) {
      return "taken";
    }
    return sleeper.woken && channel.hasElement() ? "woken" : "stranded";
  }

  private static IdleConsumers idleConsumersOf(Channel channel) {
    try {
      Field idle = Channel.class.getDeclaredField("idle");
      idle.setAccessible(true);
      return (IdleConsumers) idle.get(channel);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Could not reach the idle consumers", e);
    }
  }

  @JCStressTest
  @State
  public static class Fifo extends SuccessorStress {
    public Fifo() {
      super(Channel.fifo(0, Queues.SEGMENT_LENGTH));
    }

    @Actor
    public void producer() {
      offer();
    }

    @Actor
    public void searcher() {
      searchOnce();
    }

    @Arbiter
    public void fate(L_Result result) {
      result.r1 = fateOfElement();
    }
  }

  @JCStressTest
  @State
  public static class ByPriority extends SuccessorStress {
    public ByPriority() {
      super(Channel.byPriority(0, element -> 0));
    }

    @Actor
    public void producer() {
      offer();
    }

    @Actor
    public void searcher() {
      searchOnce();
    }

    @Arbiter
    public void fate(L_Result result) {
      result.r1 = fateOfElement();
    }
  }
}
