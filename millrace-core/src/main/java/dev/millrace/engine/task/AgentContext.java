package dev.millrace.engine.task;

import dev.millrace.internal.support.WeakIdentityMap;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The context that the OpenTelemetry and TransmittableThreadLocal (TTL) agents give to a task.
 *
 * <p>The agents instrument the JDK's pools by class name, and so miss our overrides. We therefore
 * submit a <em>relay</em>, a lambda that runs the task, to a JDK pool that is shut down. The agents
 * wrap the relay, and we keep the rejected wrapper, which runs the task in the submitter's context.
 * The agents see the task itself only if it has to be shown to a user's queue or handler.
 */
public final class AgentContext {
  /** Constant, so that without an agent the JIT compiler removes whatever it guards. */
  public static final boolean PRESENT =
      bootClass("io.opentelemetry.javaagent.OpenTelemetryAgent") != null
          || bootClass("com.alibaba.ttl.threadpool.agent.TtlAgent") != null;

  static {
    if (PRESENT) {
      // Initialize JdkPools now: a submitter short of heap or stack would break it permanently.
      Objects.requireNonNull(JdkPools.WRAPPED);
    }
  }

  /** The agents' wrapper, which holds the context. Cleared when the task's future completes. */
  private volatile @Nullable Runnable wrapper;

  /** The result of {@link #expose}, once it has been called. Only the submitter uses it. */
  private @Nullable Runnable exposed;

  /** Set by the thread that runs the task, which then must not enter the context a second time. */
  private boolean entered;

  private AgentContext(Runnable wrapper) {
    this.wrapper = wrapper;
  }

  /** Captures the calling thread's context for a task, as the agents would for the user's task. */
  @SuppressWarnings("UnnecessaryMethodReference") // The relay hides the task from the agents.
  static AgentContext capture(QueuedTask entry, boolean periodic) {
    // Only TTL wraps periodic tasks, so a task that OpenTelemetry exempts is wrapped as periodic.
    boolean ttlOnly = periodic || JdkPools.isExempt(entry.userTask().getClass());
    return new AgentContext(JdkPools.wrap(entry.task::run, ttlOnly));
  }

  /**
   * Returns what a JDK pool would queue for this submission, the same object on every call. It must
   * be the agents' own wrapper: TTL unwraps no other when a priority queue compares tasks, and
   * OpenTelemetry wraps only lambdas and stores its context on other tasks.
   */
  Runnable expose(Runnable task) {
    if (exposed == null) {
      exposed = JdkPools.ORIGINALS.get(task) == null ? JdkPools.wrap(task, false) : task;
      if (exposed != task) {
        JdkPools.ORIGINALS.put(exposed, new WeakReference<>(task));
      }
    }
    return exposed;
  }

  /** Returns an entry for the task inside a wrapper from {@link #expose}, or else the argument. */
  static Runnable resolve(Runnable stored) {
    Reference<Runnable> original = JdkPools.ORIGINALS.get(stored);
    Runnable task = original == null ? null : original.get();
    if (task == null) {
      return stored;
    }
    QueuedTask entry = new QueuedTask(task, null);
    entry.agentContext = new AgentContext(stored);
    return entry;
  }

  /**
   * Undoes {@link #expose} for a refused task, as OpenTelemetry does when a JDK pool throws. It may
   * have stored its context on the task, where the next submission would find it.
   */
  public static void refused(Runnable entry) {
    AgentContext context = of(entry);
    if (context != null && context.exposed != null) {
      JdkPools.clearStoredContext(QueuedTask.taskOf(entry));
    }
  }

  static @Nullable AgentContext of(Runnable entry) {
    return PRESENT && entry instanceof QueuedTask queued ? queued.agentContext : null;
  }

  /** Runs a task in the context that was captured for it, if there is one. */
  public static void run(Runnable task, @Nullable AgentContext context) {
    Runnable wrapper = context == null ? null : context.wrapper;
    if (context == null || wrapper == null) {
      task.run();
    } else {
      context.entered = true;
      wrapper.run();
    }
  }

  /** Returns whether the task has yet to run in this context. */
  boolean isPending() {
    return !entered && wrapper != null;
  }

  /** Clears the context once the entry's future is done, since the entry may stay reachable. */
  public static void release(Runnable entry) {
    AgentContext context = of(entry);
    if (context != null) {
      context.wrapper = null;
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

    /** The task inside each exposed wrapper. Only the wrapper keeps it reachable. */
    private static final WeakIdentityMap<Reference<Runnable>> ORIGINALS = new WeakIdentityMap<>();

    private static final @Nullable MethodHandle IS_TRACED = findIsTraced();
    private static final @Nullable MethodHandle CLEAR = findClear();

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
    static Runnable wrap(Runnable task, boolean periodic) {
      try {
        if (periodic) {
          PERIODIC.scheduleAtFixedRate(task, 1, 1, TimeUnit.DAYS);
        } else {
          ONCE.execute(task);
        }
        return WRAPPED.get();
      } finally {
        WRAPPED.remove();
      }
    }

    /**
     * OpenTelemetry exempts tasks that outlive the request which starts them, such as an event loop
     * or Tomcat's socket processor. The relay hides the task's class, so we ask the agent directly.
     */
    static boolean isExempt(Class<?> taskClass) {
      try {
        return IS_TRACED != null && !(boolean) IS_TRACED.invokeExact(taskClass);
      } catch (Throwable e) {
        throw new IllegalStateException("The OpenTelemetry agent failed on " + taskClass, e);
      }
    }

    static void clearStoredContext(Object task) {
      try {
        if (CLEAR != null) {
          CLEAR.invokeExact(task);
        }
      } catch (Throwable e) {
        throw new IllegalStateException("The OpenTelemetry agent failed on " + task.getClass(), e);
      }
    }

    private static @Nullable MethodHandle findClear() {
      String agent = "io.opentelemetry.javaagent.";
      Class<?> field = bootClass(agent + "shaded.instrumentation.api.util.VirtualField");
      Class<?> stored = bootClass(agent + "bootstrap.executors.PropagatedContext");
      Class<?> owner = bootClass(agent + "bootstrap.executors.ExecutorAdviceHelper");
      if (field == null || stored == null || owner == null) {
        return null;
      }
      try {
        Method find = field.getMethod("find", Class.class, Class.class);
        return MethodHandles.publicLookup()
            .unreflect(owner.getMethod("cleanPropagatedContext", field, Object.class))
            .bindTo(find.invoke(null, Runnable.class, stored));
      } catch (ReflectiveOperationException otherVersion) {
        return null;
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
