package dev.millrace.spring;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/**
 * Holds up a closing context until the starter's pools have finished what is queued and running.
 *
 * <p>It does so after web requests have drained and before any bean is destroyed, and Spring ends
 * the wait after {@code spring.lifecycle.timeout-per-shutdown-phase}. It waits for all pools
 * together and shuts none down, because a task in flight may still submit to any of them.
 */
final class Drain
    implements SmartLifecycle, ApplicationListener<ContextClosedEvent>, AutoCloseable {
  private static final long POLL_MILLIS = 5;

  /** A task on its way from the queue to a worker can be missing from the figures of one look. */
  private static final int QUIET_LOOKS = 2;

  /** How the application has chosen that a pool ends. */
  enum Ending {
    DRAINS,
    /** Spring waits as it destroys the bean. Pools by name would be gone by then. */
    AWAITS_TERMINATION,
    NOT_WAITED_FOR;

    static Ending of(boolean waitsOnShutdown, boolean acceptsAfterClose) {
      if (waitsOnShutdown) {
        return AWAITS_TERMINATION;
      }
      return acceptsAfterClose ? NOT_WAITED_FOR : DRAINS;
    }
  }

  /** A pool that may be waited for. */
  interface Participant {
    Ending ending();

    boolean hasWorkToFinish();

    long getCompletedTaskCount();
  }

  private final ApplicationContext context;
  private final ContextPools pools;
  private final CountDownLatch destroyed = new CountDownLatch(1);
  private volatile boolean running;
  private volatile boolean closing;

  Drain(ApplicationContext context, ContextPools pools) {
    this.context = context;
    this.pools = pools;
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    // The events of a child, such as the management context, arrive here too.
    if (event.getApplicationContext() == context) {
      closing = true;
    }
  }

  @Override
  public void stop(Runnable done) {
    stop();
    if (!closing) {
      done.run();
      return;
    }
    List<Participant> waitedFor = toWaitFor();
    Thread waiter = new Thread(() -> awaitQuiet(waitedFor, done), "millrace-drain");
    waiter.setDaemon(true);
    waiter.start();
  }

  private List<Participant> toWaitFor() {
    List<Participant> all =
        pools.visible().stream()
            .filter(pool -> pool instanceof Participant && pools.owns(pool))
            .map(Participant.class::cast)
            .toList();
    Set<Ending> endings =
        all.stream().anyMatch(NamedPool.class::isInstance)
            ? Set.of(Ending.DRAINS, Ending.AWAITS_TERMINATION)
            : Set.of(Ending.DRAINS);
    return all.stream().filter(pool -> endings.contains(pool.ending())).toList();
  }

  private void awaitQuiet(List<Participant> waitedFor, Runnable done) {
    try {
      int quiet = 0;
      while (quiet < QUIET_LOOKS && !destroyed.await(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        quiet = isQuiet(waitedFor) ? quiet + 1 : 0;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    done.run();
  }

  /** The count shows a task that ended during the look, and may have left another behind it. */
  private static boolean isQuiet(List<Participant> all) {
    long before = completed(all);
    return all.stream().noneMatch(Participant::hasWorkToFinish) && completed(all) == before;
  }

  private static long completed(List<Participant> all) {
    return all.stream().mapToLong(Participant::getCompletedTaskCount).sum();
  }

  @Override
  public void start() {
    running = true;
  }

  @Override
  public void stop() {
    running = false;
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return ExecutorConfigurationSupport.DEFAULT_PHASE;
  }

  @Override
  public void close() {
    destroyed.countDown();
  }
}
