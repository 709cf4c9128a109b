package dev.millrace.engine.task;

import dev.millrace.engine.report.Outcome;
import dev.millrace.internal.support.WeakIdentityMap;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The context that a tracing agent gives to a task.
 *
 * <p>The agents instrument the JDK's pools, and miss some or all of our methods. We therefore
 * submit a <em>relay</em>, a lambda that runs the task, to a JDK pool that is shut down. The agents
 * wrap the relay, and we keep the rejected wrapper, which runs the task in the submitter's context.
 * The agents see the task itself only if it has to be shown to a user's queue or handler.
 *
 * <p>Datadog's agent holds a trace open until each context that it has captured is entered or
 * released. It releases one when a rejection handler of the JDK's gets the task. So whatever will
 * not run is given to such a handler: our relay, and the task, in case the agent saw that too.
 */
public final class AgentContext {
  /** Constant, so that without an agent the JIT compiler removes whatever it guards. */
  public static final boolean PRESENT = isPresent();

  /** Null without Millrace's own agent, and constant for the same reason. */
  public static final @Nullable ForeignStages STAGES = findStages();

  static {
    if (PRESENT) {
      // Initialize JdkPools now: a submitter short of heap or stack would break it permanently.
      Objects.requireNonNull(JdkPools.WRAPPED);
    }
  }

  /** The agents' wrapper, which holds the context. Cleared when the task can no longer run. */
  private volatile @Nullable Runnable wrapper;

  /** The result of {@link #expose}, once it has been called. Only the submitter uses it. */
  private @Nullable Runnable exposed;

  /** Set by the thread that runs the task, which then must not enter the context a second time. */
  private boolean entered;

  private AgentContext(Runnable wrapper) {
    this.wrapper = wrapper;
  }

  /**
   * No rule can tell a tracing agent from any other: outside a trace, most leave a task alone. So
   * the known ones are looked for, and the user can name the answer for the rest.
   */
  private static boolean isPresent() {
    String stated = System.getProperty("millrace.agent");
    if (stated != null) {
      return !stated.equalsIgnoreCase("false");
    }
    return Boolean.getBoolean("ElasticApm.attached")
        || bootClass("io.opentelemetry.javaagent.OpenTelemetryAgent") != null
        || bootClass("datadog.trace.bootstrap.Agent") != null
        || bootClass("com.alibaba.ttl.threadpool.agent.TtlAgent") != null;
  }

  private static @Nullable ForeignStages findStages() {
    Class<?> hooks = bootClass("java.util.concurrent.MillraceAgentHooks");
    return hooks == null ? null : ForeignStages.through(hooks);
  }

  /** Captures the calling thread's context for a task, as the agents would for the user's task. */
  @SuppressWarnings("UnnecessaryMethodReference") // The relay hides the task from the agents.
  static AgentContext capture(QueuedTask entry, boolean periodic) {
    // Only TTL wraps periodic tasks, so a task that OpenTelemetry exempts is wrapped as periodic.
    boolean ttlOnly = periodic || JdkPools.isExempt(entry.userTask().getClass());
    if (periodic && entry.future != null) {
      JdkPools.discard(entry.future); // Datadog captures for each new FutureTask, even this one.
    }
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
      // The user's queue keeps no entry, so the relay might be neither run nor released.
      replaceWrapper(exposed);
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

  private void replaceWrapper(@Nullable Runnable next) {
    Runnable last = wrapper;
    wrapper = next;
    if (last != null && last != next && !entered) {
      JdkPools.discard(last);
    }
  }

  /** Releases what was captured for a task that has left its pool, unless it may still run. */
  public static void ended(Runnable entry, Outcome outcome) {
    if (!PRESENT) {
      return;
    }
    AgentContext context = of(entry);
    boolean failedUnrun = outcome == Outcome.FAILED && context != null && !context.entered;
    // A handler or a fallback may have got the wrapper of a task that has no future.
    boolean futureHandedOff = outcome == Outcome.HANDED_OFF && QueuedTask.futureOf(entry) != null;
    if (outcome == Outcome.REMOVED || outcome == Outcome.RETURNED || futureHandedOff) {
      handedOver(entry);
    } else if (outcome == Outcome.REJECTED
        || outcome == Outcome.DROPPED
        || outcome == Outcome.CANCELLED
        || failedUnrun) {
      release(entry);
      if (context == null) {
        JdkPools.discard(QueuedTask.taskOf(entry));
      } else if (outcome == Outcome.REJECTED && context.exposed != null) {
        // As OpenTelemetry does when a JDK pool throws, or the next submission would find it.
        JdkPools.clearStoredContext(QueuedTask.taskOf(entry));
      }
    }
  }

  /**
   * Releases the relay of a task that other code may run or forget. What Datadog has captured on
   * the task itself stays, as it would in a JDK pool. For the other agents the relay still works.
   */
  public static void handedOver(Runnable entry) {
    AgentContext context = of(entry);
    Runnable relay = context == null ? null : context.wrapper;
    if (relay != null && relay != QueuedTask.taskOf(entry)) {
      JdkPools.discard(relay);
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

  boolean isReleased() {
    return wrapper == null;
  }

  /** Returns whether the task has yet to run in this context. */
  boolean isPending() {
    return !entered && wrapper != null;
  }

  /** Clears the context once the entry's future is done, since the entry may stay reachable. */
  public static void release(Runnable entry) {
    AgentContext context = of(entry);
    if (context == null || context.wrapper == null) {
      return;
    }
    context.replaceWrapper(null);
    if (!context.entered) {
      QueuedTask queued = (QueuedTask) entry;
      JdkPools.discard(queued.task);
      JdkPools.discard(queued.executedTask());
      JdkPools.discard(QueuedTask.submittedOf(queued));
    }
  }

  /**
   * Makes a worker's thread outside any trace. Datadog gives a virtual thread the context of its
   * maker, which would pass from worker to worker, and to every task that has none of its own.
   */
  public static @Nullable Thread newThread(ThreadFactory factory, Runnable worker) {
    if (!PRESENT) {
      return factory.newThread(worker);
    }
    Object outer = JdkPools.swapContext(null);
    try {
      return factory.newThread(worker);
    } finally {
      JdkPools.swapContext(outer);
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
    private static final @Nullable Method ROOT = findInDatadogsContext("root");
    private static final @Nullable Method SWAP = findInDatadogsContext("swap");

    private static final RejectedExecutionHandler DISCARD = new ThreadPoolExecutor.DiscardPolicy();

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
        new ScheduledThreadPoolExecutor(0, Thread::new, DISCARD) {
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

    /** Tells the agents that a task will not run. Without them, the call does nothing. */
    static void discard(@Nullable Object task) {
      if (task instanceof Runnable unrun) {
        DISCARD.rejectedExecution(unrun, ONCE);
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

    /** Sets Datadog's context on this thread, to none for null, and returns the one before. */
    static @Nullable Object swapContext(@Nullable Object next) {
      try {
        return ROOT == null || SWAP == null
            ? null
            : SWAP.invoke(next == null ? ROOT.invoke(null) : next);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException("The Datadog agent failed to change its context", e);
      }
    }

    private static @Nullable Method findInDatadogsContext(String method) {
      Class<?> context = bootClass("datadog.context.Context");
      try {
        return context == null ? null : context.getMethod(method);
      } catch (NoSuchMethodException otherVersion) {
        return null;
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
