package dev.millrace.agent.weave;

import static net.bytebuddy.matcher.ElementMatchers.isConstructor;
import static net.bytebuddy.matcher.ElementMatchers.named;
import static net.bytebuddy.matcher.ElementMatchers.takesArguments;

import dev.millrace.agent.hooks.MillracePoolHooks;
import java.io.IOException;
import java.lang.instrument.ClassDefinition;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.asm.AsmVisitorWrapper;
import org.jspecify.annotations.Nullable;

/**
 * Where the JDK's pools call {@link MillracePoolHooks}. Byte Buddy copies each method's body into
 * the JDK's, so it may refer to nothing else of the agent's. None of these places can be
 * overridden.
 */
public final class PoolAdvice {
  /** The constructor with this many parameters is the one that all others call. */
  private static final int ALL_PARAMETERS = 7;

  private PoolAdvice() {}

  public static ClassDefinition[] patchedPools() throws IOException {
    return new ClassDefinition[] {
      JdkClasses.patched(
          ThreadPoolExecutor.class,
          Advice.to(Constructor.class).on(isConstructor().and(takesArguments(ALL_PARAMETERS))),
          new AsmVisitorWrapper.ForDeclaredMethods()
              .method(named("execute"), new OfferSubstitution()),
          Advice.to(Submission.class).on(named("addWorker")),
          Advice.to(Rejection.class).on(named("reject")),
          Advice.to(Worker.class).on(named("runWorker")),
          Advice.to(Take.class).on(named("getTask"))),
      JdkClasses.patched(
          ScheduledThreadPoolExecutor.class,
          Advice.to(Submission.class).on(named("delayedExecute")))
    };
  }

  static final class Constructor {
    private Constructor() {}

    @Advice.OnMethodExit(suppress = Throwable.class)
    static void exit(@Advice.This ThreadPoolExecutor pool) {
      MillracePoolHooks.installed.poolMade(pool);
    }
  }

  static final class Submission {
    private Submission() {}

    @Advice.OnMethodEnter(suppress = Throwable.class)
    static void enter(
        @Advice.This ThreadPoolExecutor pool, @Advice.Argument(0) @Nullable Runnable task) {
      if (task != null) {
        MillracePoolHooks.installed.submitting(pool, task);
      }
    }
  }

  static final class Rejection {
    private Rejection() {}

    @Advice.OnMethodExit(onThrowable = Throwable.class, suppress = Throwable.class)
    static void exit(
        @Advice.This ThreadPoolExecutor pool,
        @Advice.FieldValue("handler") RejectedExecutionHandler handler,
        @Advice.Thrown @Nullable Throwable thrown) {
      MillracePoolHooks.installed.rejected(pool, handler, thrown != null);
    }
  }

  static final class Worker {
    private Worker() {}

    @Advice.OnMethodEnter(suppress = Throwable.class)
    static void enter(@Advice.This ThreadPoolExecutor pool, @Advice.Argument(0) Object worker) {
      MillracePoolHooks.installed.workerStarts(pool, worker);
    }

    @Advice.OnMethodExit(onThrowable = Throwable.class, suppress = Throwable.class)
    static void exit(
        @Advice.This ThreadPoolExecutor pool, @Advice.Thrown @Nullable Throwable thrown) {
      MillracePoolHooks.installed.workerEnds(pool, thrown);
    }
  }

  /** A worker's loop is not changed, so this works also for one that started before the agent. */
  static final class Take {
    private Take() {}

    @Advice.OnMethodEnter(suppress = Throwable.class)
    static @Nullable Object enter(@Advice.This ThreadPoolExecutor pool) {
      return MillracePoolHooks.installed.taking(pool);
    }

    @Advice.OnMethodExit(suppress = Throwable.class)
    static void exit(
        @Advice.Enter @Nullable Object worker, @Advice.Return @Nullable Runnable task) {
      if (worker != null) {
        MillracePoolHooks.installed.taken(worker, task);
      }
    }
  }
}
