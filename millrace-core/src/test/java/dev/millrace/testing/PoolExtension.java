package dev.millrace.testing;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.engine.EngineValidator;
import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.internal.timer.TimerQueueValidator;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * Cleans up after a test, and fails it if a pool does not terminate, a thread is left, or a pool's
 * inner state is corrupt.
 *
 * <pre>{@code
 * @RegisterExtension final PoolExtension pools = new PoolExtension();
 *
 * MillraceExecutor pool = pools.manage(MillraceExecutor.builder(uniqueName()).build());
 * }</pre>
 *
 * <p>The test method runs on a fresh thread in a thread group of its own. So its threads can be
 * told from those of other tests, a leftover interrupt reaches no other test, and a test that is
 * deaf to interrupts still fails at its time limit, with the stacks of its threads.
 */
public final class PoolExtension
    implements BeforeEachCallback, InvocationInterceptor, AfterEachCallback {
  private static final AtomicInteger NAMES = new AtomicInteger();

  private final List<ExecutorService> pools = new CopyOnWriteArrayList<>();
  private final List<String> threadPrefixes = new CopyOnWriteArrayList<>();
  private final List<Gate> gates = new CopyOnWriteArrayList<>();
  private final ThreadGroup group = new ThreadGroup("test");
  private LogCapture log;

  /** Returns a pool name that no other test uses, which keeps their threads and logs apart. */
  public static String uniqueName() {
    return "test" + NAMES.incrementAndGet();
  }

  /** Returns the pool, which is stopped when the test ends. */
  public <P extends ExecutorService> P manage(P pool) {
    pools.add(pool);
    // A pool's helper threads are not in the test's group.
    if (pool instanceof MillraceExecutor executor) {
      threadPrefixes.add(executor.name() + "-");
    } else if (pool instanceof MillraceScheduler scheduler) {
      threadPrefixes.add(scheduler.name() + "-");
    }
    return pool;
  }

  /** Returns a closed gate, which opens when the test ends. */
  public Gate gate() {
    Gate gate = new Gate();
    gates.add(gate);
    return gate;
  }

  /** Returns what has been logged since the test began. */
  public LogCapture log() {
    return log;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    log = LogCapture.open();
  }

  @Override
  public void interceptTestMethod(
      Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext context)
      throws Throwable {
    runInGroup(test, method.getExecutable().getName());
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext context)
      throws Throwable {
    runInGroup(test, method.getExecutable().getName());
  }

  @Override
  public void afterEach(ExtensionContext context) throws InterruptedException {
    try {
      gates.forEach(Gate::open);
      try {
        // Before the shutdown empties them.
        timerQueues().forEach(TimerQueueValidator::validateStripes);
      } finally {
        pools.forEach(ExecutorService::shutdownNow);
      }
      for (ExecutorService pool : pools) {
        if (!pool.awaitTermination(Await.PATIENCE.toNanos(), NANOSECONDS)) {
          throw new AssertionError(pool + " did not terminate\n" + Stacks.of(liveThreads()));
        }
      }
      if (context.getExecutionException().isPresent()) {
        // The failure explains any background call that is still waiting.
        liveThreads().forEach(Thread::interrupt);
      }
      awaitNoThreads();
      timerQueues().forEach(TimerQueueValidator::validate);
      for (ExecutorService pool : pools) {
        if (pool instanceof ManagedPool ours) {
          EngineValidator.validate(ours);
        }
      }
    } finally {
      log.close();
    }
  }

  private List<TimerQueue> timerQueues() {
    return pools.stream()
        .filter(MillraceScheduler.class::isInstance)
        .map(scheduler -> Internals.find(scheduler, TimerQueue.class))
        .toList();
  }

  private void runInGroup(Invocation<Void> test, String name) throws Throwable {
    AtomicReference<Throwable> failure = new AtomicReference<>();
    Runnable body =
        () -> {
          try {
            test.proceed();
          } catch (Throwable thrown) {
            failure.set(thrown);
          }
        };
    Thread thread = new Thread(group, body, name);
    thread.setDaemon(false);
    thread.start();
    try {
      thread.join();
    } catch (InterruptedException timeLimit) {
      throw new AssertionError("The test hangs\n" + Stacks.of(liveThreads()), timeLimit);
    }
    if (failure.get() != null) {
      throw failure.get();
    }
  }

  private void awaitNoThreads() {
    try {
      Await.eventually(() -> liveThreads().isEmpty());
    } catch (AssertionError gaveUp) {
      throw new AssertionError("Threads are left\n" + Stacks.of(liveThreads()), gaveUp);
    }
  }

  private List<Thread> liveThreads() {
    return Threads.alive().stream().filter(this::belongsToTest).toList();
  }

  private boolean belongsToTest(Thread thread) {
    String name = thread.getName();
    return threadPrefixes.stream().anyMatch(name::startsWith)
        || (group.parentOf(thread.getThreadGroup()) && !isShared(name));
  }

  /** Threads that serve the whole JVM land in the group of whichever test first needs them. */
  private static boolean isShared(String threadName) {
    return threadName.matches(
        "millrace-housekeeper|millrace-watch|ForkJoinPool.*|CompletableFutureDelayScheduler|VirtualThread-.*");
  }
}
