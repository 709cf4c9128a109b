package dev.millrace.spring.internal.adoption;

import dev.millrace.ManagedPool;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.executor.MillraceTaskExecutor;
import dev.millrace.spring.internal.executor.MillraceTaskScheduler;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.Subscription;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.ErrorHandler;

/**
 * One of Spring's executors or schedulers, and the copy on Millrace that takes its place.
 *
 * <p>If the original has been initialized, its pool goes on with the tasks that it has, as it does
 * when Spring initializes a bean a second time.
 */
record Adoption(
    ExecutorConfigurationSupport original,
    ExecutorConfigurationSupport copy,
    @Nullable ExecutorService firstPool) {

  /** Returns why an executor cannot be copied faithfully, or null if it can. */
  static @Nullable String obstacle(Object executor) {
    Class<?> type = executor.getClass();
    if (type == ThreadPoolTaskExecutor.class || type == ThreadPoolTaskScheduler.class) {
      return null;
    }
    return executor instanceof ThreadPoolTaskExecutor || executor instanceof ThreadPoolTaskScheduler
        ? "it is a subclass, " + type.getName()
        : "only a ThreadPoolTaskExecutor or ThreadPoolTaskScheduler can be adopted";
  }

  /**
   * Copies the settings. It starts nothing, and changes nothing in the original.
   *
   * @throws IllegalStateException if a setting cannot be read
   */
  static Adoption of(ExecutorConfigurationSupport original, String name, ContextPools pools) {
    ExecutorConfigurationSupport copy =
        original instanceof ThreadPoolTaskExecutor
            ? new MillraceTaskExecutor(name, /* drains= */ false, pools)
            : new MillraceTaskScheduler(name, /* drains= */ false, pools);
    SpringFields.copySettings(original, copy);
    // Reading the field also fails now, if redirect() would.
    Adoption adoption =
        new Adoption(
            original,
            copy,
            SpringFields.read(original, poolField(original), ExecutorService.class));
    adoption.repeatSetters();
    return adoption;
  }

  /** The subclasses learn of these settings only through their setters. */
  private void repeatSetters() {
    copy.setWaitForTasksToCompleteOnShutdown(
        SpringFields.isSet(original, "waitForTasksToCompleteOnShutdown"));
    copy.setAcceptTasksAfterContextClose(
        SpringFields.isSet(original, "acceptTasksAfterContextClose"));
    if (copy instanceof ThreadPoolTaskExecutor executor) {
      executor.setAllowCoreThreadTimeOut(SpringFields.isSet(original, "allowCoreThreadTimeOut"));
      executor.setPrestartAllCoreThreads(SpringFields.isSet(original, "prestartAllCoreThreads"));
      ifSet("taskDecorator", TaskDecorator.class, executor::setTaskDecorator);
    } else if (copy instanceof ThreadPoolTaskScheduler scheduler) {
      ifSet("taskDecorator", TaskDecorator.class, scheduler::setTaskDecorator);
      ifSet("errorHandler", ErrorHandler.class, scheduler::setErrorHandler);
    }
    // Thread numbers go on from those that the original has used.
    ifSet(
        "threadCount", AtomicInteger.class, used -> SpringFields.write(copy, "threadCount", used));
  }

  private <T> void ifSet(String field, Class<T> type, Consumer<T> setter) {
    T value = SpringFields.read(original, field, type);
    if (value != null) {
      setter.accept(value);
    }
  }

  /**
   * Makes the original submit to the initialized copy's pool, and shut that down. The code that
   * built the original may have kept it, in a field or in a rejection handler.
   */
  void redirect() {
    ExecutorService pool = pool();
    SpringFields.write(original, poolField(original), pool);
    SpringFields.write(original, "executor", pool);
  }

  /**
   * Ends the copy's pool as the copy's settings say. Spring destroys the original next, which must
   * then end only its first pool.
   */
  void destroy() {
    SpringFields.write(original, "executor", firstPool);
    copy.destroy();
  }

  /** For an original that Spring will not destroy. Its first pool may have threads. */
  void endFirstPoolWithCopy() {
    if (firstPool != null && pool() instanceof ManagedPool pool) {
      Subscription unused =
          pool.observe(
              new PoolObserver() {
                @Override
                public void detached() {
                  Objects.requireNonNull(firstPool).shutdown();
                }
              });
    }
  }

  private ExecutorService pool() {
    return copy instanceof ThreadPoolTaskExecutor executor
        ? executor.getThreadPoolExecutor()
        : ((ThreadPoolTaskScheduler) copy).getScheduledExecutor();
  }

  private static String poolField(ExecutorConfigurationSupport bean) {
    return bean instanceof ThreadPoolTaskExecutor ? "threadPoolExecutor" : "scheduledExecutor";
  }
}
