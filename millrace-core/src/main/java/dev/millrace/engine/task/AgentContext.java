package dev.millrace.engine.task;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Objects;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What the OpenTelemetry agent and the TTL agent would carry from one submission to its task.
 *
 * <p>They instrument the JDK's pools by class name, and so miss our overrides. We therefore give a
 * relay to a JDK pool that is shut down, and keep what it refuses: the relay as the agents have
 * wrapped it. Running that runs a task of our choice in the submitter's context. The task itself is
 * never wrapped or marked, so it keeps its type and identity.
 */
public final class AgentContext {
  /** Constant, so that without an agent the JIT compiler removes whatever it guards. */
  public static final boolean PRESENT =
      bootClass("io.opentelemetry.javaagent.OpenTelemetryAgent") != null
          || bootClass("com.alibaba.ttl.threadpool.agent.TtlAgent") != null;

  static {
    if (PRESENT) {
      // Now, and not in some submission that may lack the heap or stack and break it for good.
      Objects.requireNonNull(JdkPools.WRAPPED);
    }
  }

  /** Holds the context. Cleared by whoever ends the task's future. */
  private volatile @Nullable Runnable wrappedRelay;

  /** Set by the running thread, for the length of a run. */
  private @Nullable Runnable task;

  private AgentContext() {}

  /** Captures the calling thread's context, as the agents would for such a task. */
  public static AgentContext capture(Object task, boolean periodic) {
    AgentContext context = new AgentContext();
    Runnable relay = () -> Objects.requireNonNull(context.task).run();
    // OpenTelemetry passes over periodic tasks and TTL does not, which also suits an exempt task.
    context.wrappedRelay = JdkPools.wrap(relay, periodic || JdkPools.isExempt(task.getClass()));
    return context;
  }

  /** Runs a task in a context, if there is one. */
  public static void run(Runnable task, @Nullable AgentContext context) {
    Runnable relay = context == null ? null : context.wrappedRelay;
    if (context == null || relay == null) {
      task.run();
      return;
    }
    context.task = task;
    try {
      relay.run();
    } finally {
      context.task = null;
    }
  }

  /** Clears the context of an entry whose future has ended, wherever the entry is still held. */
  public static void release(Runnable entry) {
    if (PRESENT && entry instanceof QueuedTask queued && queued.agentContext != null) {
      queued.agentContext.wrappedRelay = null;
    }
  }

  private static @Nullable Class<?> bootClass(String name) {
    try {
      return Class.forName(name, false, null);
    } catch (ClassNotFoundException absent) {
      return null;
    }
  }

  /**
   * Loaded only under an agent. The pools are subclasses, since OpenTelemetry ignores a call that
   * is made inside a call to a pool of the same class, as from a JDK pool's handler.
   */
  private static final class JdkPools {
    private static final ThreadLocal<Runnable> WRAPPED = new ThreadLocal<>();
    private static final @Nullable MethodHandle IS_TRACED = findIsTraced();

    private static final ThreadPoolExecutor ONCE =
        new ThreadPoolExecutor(
            0,
            1,
            0,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread::new,
            (wrapped, pool) -> WRAPPED.set(wrapped)) {};

    private static final ScheduledThreadPoolExecutor PERIODIC =
        new ScheduledThreadPoolExecutor(0, Thread::new, new ThreadPoolExecutor.DiscardPolicy()) {
          @Override
          protected <V> RunnableScheduledFuture<V> decorateTask(
              Runnable wrapped, RunnableScheduledFuture<V> timer) {
            WRAPPED.set(wrapped);
            return timer;
          }
        };

    static {
      ONCE.shutdown();
      PERIODIC.shutdown();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It is discarded.
    static Runnable wrap(Runnable relay, boolean periodic) {
      try {
        if (periodic) {
          PERIODIC.scheduleAtFixedRate(relay, 1, 1, TimeUnit.DAYS);
        } else {
          ONCE.execute(relay);
        }
        return WRAPPED.get();
      } finally {
        WRAPPED.remove();
      }
    }

    /**
     * OpenTelemetry exempts tasks that outlive the request which starts them, such as an event loop
     * or Tomcat's socket processor. It cannot tell from our relay, so we ask it.
     */
    static boolean isExempt(Class<?> taskClass) {
      try {
        return IS_TRACED != null && !(boolean) IS_TRACED.invokeExact(taskClass);
      } catch (Throwable e) {
        throw new IllegalStateException("The OpenTelemetry agent failed on " + taskClass, e);
      }
    }

    private static @Nullable MethodHandle findIsTraced() {
      Class<?> owner = bootClass("io.opentelemetry.javaagent.bootstrap.InstrumentedTaskClasses");
      MethodType type = MethodType.methodType(boolean.class, Class.class);
      try {
        return owner == null
            ? null
            : MethodHandles.publicLookup().findStatic(owner, "canInstrumentTaskClass", type);
      } catch (ReflectiveOperationException otherVersion) {
        return null;
      }
    }
  }
}
