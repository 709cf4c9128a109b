package dev.millrace.scheduling;

import dev.millrace.MillraceScheduler;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;

/** The two schedulers. A contract test that the JDK's passes is known to test the contract. */
enum Implementation {
  JDK {
    @Override
    ScheduledThreadPoolExecutor create(int core) {
      return new ScheduledThreadPoolExecutor(core);
    }

    @Override
    ScheduledThreadPoolExecutor create(int core, ThreadFactory f, RejectedExecutionHandler h) {
      return new ScheduledThreadPoolExecutor(core, f, h);
    }

    @Override
    ScheduledThreadPoolExecutor subclass(Hooks hooks) {
      return new ScheduledThreadPoolExecutor(1) {
        @Override
        protected <V> RunnableScheduledFuture<V> decorateTask(
            Runnable task, RunnableScheduledFuture<V> timer) {
          return hooks.decorate(task, timer);
        }

        @Override
        protected <V> RunnableScheduledFuture<V> decorateTask(
            Callable<V> task, RunnableScheduledFuture<V> timer) {
          return hooks.decorate(task, timer);
        }

        @Override
        protected void beforeExecute(Thread thread, Runnable task) {
          hooks.before(task);
        }

        @Override
        protected void afterExecute(Runnable task, Throwable failure) {
          hooks.after(task, failure);
        }

        @Override
        protected void terminated() {
          hooks.terminated();
        }
      };
    }
  },

  MILLRACE {
    @Override
    ScheduledThreadPoolExecutor create(int core) {
      return new MillraceScheduler(core);
    }

    @Override
    ScheduledThreadPoolExecutor create(int core, ThreadFactory f, RejectedExecutionHandler h) {
      return new MillraceScheduler(core, f, h);
    }

    @Override
    ScheduledThreadPoolExecutor subclass(Hooks hooks) {
      return new MillraceScheduler(1) {
        @Override
        protected <V> RunnableScheduledFuture<V> decorateTask(
            Runnable task, RunnableScheduledFuture<V> timer) {
          return hooks.decorate(task, timer);
        }

        @Override
        protected <V> RunnableScheduledFuture<V> decorateTask(
            Callable<V> task, RunnableScheduledFuture<V> timer) {
          return hooks.decorate(task, timer);
        }

        @Override
        protected void beforeExecute(Thread thread, Runnable task) {
          hooks.before(task);
        }

        @Override
        protected void afterExecute(Runnable task, Throwable failure) {
          hooks.after(task, failure);
        }

        @Override
        protected void terminated() {
          hooks.terminated();
        }
      };
    }
  };

  abstract ScheduledThreadPoolExecutor create(int core);

  abstract ScheduledThreadPoolExecutor create(
      int core, ThreadFactory f, RejectedExecutionHandler h);

  /** Returns a subclass with one thread. */
  abstract ScheduledThreadPoolExecutor subclass(Hooks hooks);
}
