package dev.millrace.spring.internal.executor;

import dev.millrace.spring.internal.context.ContextPools;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/**
 * Delays the closing of a context until the starter's pools have finished what is queued and
 * running.
 *
 * <p>It does so after web requests have drained and before any bean is destroyed, and Spring ends
 * the wait after {@code spring.lifecycle.timeout-per-shutdown-phase}. It waits for all pools
 * together and shuts none down, because a task in flight may still submit to any of them.
 */
public final class GracefulShutdown
    implements SmartLifecycle, ApplicationListener<ContextClosedEvent>, AutoCloseable {
  private static final long POLL_MILLIS = 5;

  /** A task on its way from the queue to a worker can be missed by one poll. */
  private static final int IDLE_POLLS = 2;

  private final ApplicationContext context;
  private final ContextPools pools;
  private final CountDownLatch destroyed = new CountDownLatch(1);
  private volatile boolean running;
  private volatile boolean closing;

  /** Creates the bean for a context and its pools. */
  public GracefulShutdown(ApplicationContext context, ContextPools pools) {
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
    List<Drainable> waitedFor = toWaitFor();
    Thread waiter = new Thread(() -> awaitIdle(waitedFor, done), "millrace-drain");
    waiter.setDaemon(true);
    waiter.start();
  }

  private List<Drainable> toWaitFor() {
    List<Drainable> all =
        pools.owned().stream()
            .filter(Drainable.class::isInstance)
            .map(Drainable.class::cast)
            .filter(Drainable::drains)
            .toList();
    // Under await-termination, Spring itself waits when it destroys the bean. Named pools would be
    // gone by then, so if there are any, wait here as well.
    boolean hasNamedPools = all.stream().anyMatch(NamedPool.class::isInstance);
    return all.stream()
        .filter(pool -> pool.waitsOnShutdown() ? hasNamedPools : !pool.acceptsAfterClose())
        .toList();
  }

  private void awaitIdle(List<Drainable> waitedFor, Runnable done) {
    try {
      int idlePolls = 0;
      while (idlePolls < IDLE_POLLS && !destroyed.await(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        idlePolls = isIdle(waitedFor) ? idlePolls + 1 : 0;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    done.run();
  }

  /**
   * A task that ends during the poll may have submitted to a pool that was already checked, so the
   * completed count must not change either.
   */
  private static boolean isIdle(List<Drainable> all) {
    long before = completed(all);
    return all.stream().noneMatch(Drainable::hasWorkToFinish) && completed(all) == before;
  }

  private static long completed(List<Drainable> all) {
    return all.stream().mapToLong(Drainable::getCompletedTaskCount).sum();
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
