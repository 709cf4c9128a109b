package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.stats.ShutdownReport;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The pool goes through the public methods that a subclass has overridden. */
class ForwardingSubclassTest extends PoolFixture {
  private static final class Forwarder extends MillraceExecutor {
    final ThreadPoolExecutor delegate;

    Forwarder(ThreadPoolExecutor delegate) {
      super(1, 1, 1, HOURS, Rig.MILLRACE.queue(1));
      this.delegate = delegate;
    }

    @Override
    public void execute(Runnable task) {
      delegate.execute(task);
    }

    @Override
    public void shutdown() {
      delegate.shutdown();
    }

    @Override
    public List<Runnable> shutdownNow() {
      return delegate.shutdownNow();
    }

    @Override
    public boolean isTerminated() {
      return delegate.isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
      return delegate.awaitTermination(timeout, unit);
    }
  }

  private Forwarder busyForwarder() {
    return occupy(
        pools.manage(new Forwarder(new ThreadPoolExecutor(1, 1, 1, HOURS, Rig.JDK.queue(5)))), 1);
  }

  @Test
  void closeWaitsForTheOtherPool() {
    Forwarder pool = busyForwarder();
    pool.execute(task("queued"));

    Background<Void> closer = Background.run(pool::close).parked();
    gate.open();

    closer.join();
    assertThat(pool.delegate.isTerminated()).isTrue();
    assertThat(ran).containsExactly("queued");
  }

  @Test
  void interruptedCloseStopsTheOtherPool() {
    Forwarder pool = busyForwarder();
    Future<?> queued = pool.submit(NOTHING);

    Background.run(pool::close).parked().interrupt().join();

    assertThat(pool.delegate.isTerminated()).isTrue();
    assertThat(queued).isCancelled();
  }

  @Test
  void gracefulShutdownWaitsForTheOtherPool() {
    Forwarder pool = busyForwarder();

    Background<ShutdownReport> closer =
        Background.call(() -> pool.shutdownGracefully(Await.PATIENCE.multipliedBy(2))).parked();
    gate.open();

    assertThat(closer.join().terminated()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"jdk", "executor", "scheduler"})
  void threadsComeFromAnOverriddenGetThreadFactory(String kind) throws Exception {
    ThreadFactory naming = body -> new Thread(body, "from the override");
    ThreadPoolExecutor pool =
        switch (kind) {
          case "jdk" ->
              new ThreadPoolExecutor(1, 1, 1, HOURS, Rig.JDK.queue(1)) {
                @Override
                public ThreadFactory getThreadFactory() {
                  return naming;
                }
              };
          case "executor" ->
              new MillraceExecutor(1, 1, 1, HOURS, Rig.MILLRACE.queue(1)) {
                @Override
                public ThreadFactory getThreadFactory() {
                  return naming;
                }
              };
          default ->
              new MillraceScheduler(1) {
                @Override
                public ThreadFactory getThreadFactory() {
                  return naming;
                }
              };
        };

    Thread worker = pools.manage(pool).submit(Thread::currentThread).get();

    assertThat(worker.getName()).isEqualTo("from the override");
  }
}
