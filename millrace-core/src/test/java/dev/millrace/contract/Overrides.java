package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.HOURS;

import dev.millrace.MillraceExecutor;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;

/** The body of a subclass, written once and put on either pool class. */
interface Overrides {
  default void execute(Runnable task, Executor inherited) {
    inherited.execute(task);
  }

  default <T> RunnableFuture<T> newTaskFor(Object task, Supplier<RunnableFuture<T>> inherited) {
    return inherited.get();
  }

  default void beforeExecute(Thread thread, Runnable task) {}

  default void afterExecute(Runnable task, Throwable thrown) {}

  default void terminated(ThreadPoolExecutor pool) {}

  /** Returns a subclass of the rig's pool, with one thread. */
  static ThreadPoolExecutor subclass(Rig rig, int capacity, ThreadFactory factory, Overrides body) {
    if (rig.ourPool) {
      return new MillraceExecutor(1, 1, 1, HOURS, rig.queue(capacity), factory) {
        @Override
        public void execute(Runnable task) {
          body.execute(task, super::execute);
        }

        @Override
        protected <T> RunnableFuture<T> newTaskFor(Callable<T> task) {
          return body.newTaskFor(task, () -> super.newTaskFor(task));
        }

        @Override
        protected <T> RunnableFuture<T> newTaskFor(Runnable task, T result) {
          return body.newTaskFor(task, () -> super.newTaskFor(task, result));
        }

        @Override
        protected void beforeExecute(Thread thread, Runnable task) {
          body.beforeExecute(thread, task);
          super.beforeExecute(thread, task);
        }

        @Override
        protected void afterExecute(Runnable task, Throwable thrown) {
          super.afterExecute(task, thrown);
          body.afterExecute(task, thrown);
        }

        @Override
        protected void terminated() {
          super.terminated();
          body.terminated(this);
        }
      };
    }
    return new ThreadPoolExecutor(1, 1, 1, HOURS, rig.queue(capacity), factory) {
      @Override
      public void execute(Runnable task) {
        body.execute(task, super::execute);
      }

      @Override
      protected <T> RunnableFuture<T> newTaskFor(Callable<T> task) {
        return body.newTaskFor(task, () -> super.newTaskFor(task));
      }

      @Override
      protected <T> RunnableFuture<T> newTaskFor(Runnable task, T result) {
        return body.newTaskFor(task, () -> super.newTaskFor(task, result));
      }

      @Override
      protected void beforeExecute(Thread thread, Runnable task) {
        body.beforeExecute(thread, task);
        super.beforeExecute(thread, task);
      }

      @Override
      protected void afterExecute(Runnable task, Throwable thrown) {
        super.afterExecute(task, thrown);
        body.afterExecute(task, thrown);
      }

      @Override
      protected void terminated() {
        super.terminated();
        body.terminated(this);
      }
    };
  }
}
