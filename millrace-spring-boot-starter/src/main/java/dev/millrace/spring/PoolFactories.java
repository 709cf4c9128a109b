package dev.millrace.spring;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * Makes the pools that {@link BeanDefinitions} defines. Boot's own builders configure them, so they
 * get its properties, decorators and customizers. Of several builders Spring picks by the
 * parameter's name, so those are Boot's names too.
 */
final class PoolFactories {
  private PoolFactories() {}

  static ThreadPoolTaskExecutor executor(
      ThreadPoolTaskExecutorBuilder threadPoolTaskExecutorBuilder, ContextPools pools) {
    return threadPoolTaskExecutorBuilder.configure(
        new MillraceTaskExecutor(ContextPools.EXECUTOR, pools));
  }

  static ThreadPoolTaskExecutor mvcExecutor(
      ThreadPoolTaskExecutorBuilder threadPoolTaskExecutorBuilder, ContextPools pools) {
    ThreadPoolTaskExecutor executor =
        pools.options.mvc().enabled()
            ? threadPoolTaskExecutorBuilder.configure(
                new MillraceTaskExecutor(ContextPools.MVC_EXECUTOR, pools))
            : threadPoolTaskExecutorBuilder.build();
    executor.setThreadNamePrefix(executor.getThreadNamePrefix() + "mvc-");
    return executor;
  }

  static ThreadPoolTaskScheduler scheduler(
      ThreadPoolTaskSchedulerBuilder threadPoolTaskSchedulerBuilder, ContextPools pools) {
    return threadPoolTaskSchedulerBuilder.configure(new MillraceTaskScheduler(pools));
  }

  static NamedPool namedPool(
      String name,
      ObjectProvider<ThreadPoolTaskExecutorBuilder> boot,
      ObjectProvider<TaskDecorator> decorators,
      ContextPools pools) {
    ThreadPoolTaskExecutorBuilder builder = boot.getIfUnique();
    TaskDecorator decorator =
        builder == null ? decorators.getIfUnique() : decoratorOf(builder, name, pools);
    return pools.build(tuner -> new NamedPool(tuner.executor(name), decorator));
  }

  /**
   * Of several decorators, Boot 3 takes the primary one and Boot 4 all. The builder shows its
   * choice only by configuring an executor, which is never started.
   */
  private static @Nullable TaskDecorator decoratorOf(
      ThreadPoolTaskExecutorBuilder boot, String name, ContextPools pools) {
    return boot.customizers(List.of()).configure(new MillraceTaskExecutor(name, pools)).decorator();
  }
}
