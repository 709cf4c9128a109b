package dev.millrace.spring.internal.executor;

import dev.millrace.MillraceExecutor;
import dev.millrace.spring.internal.context.ContextPools;
import java.util.List;
import java.util.concurrent.Executor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.task.SimpleAsyncTaskExecutorBuilder;
import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * The factory methods of the pool beans. Boot's own builders configure the pools, so they get its
 * properties, decorators and customizers. If there are several builders, Spring picks by parameter
 * name, so the parameters are named as Boot's beans are.
 */
public final class PoolFactories {
  /** The type by which the bean of a named pool is injected. */
  public static final Class<?> NAMED_POOL_TYPE = NamedPool.class;

  private PoolFactories() {}

  /**
   * Has the class of an existing pool's bean generated now. Spring's AOT processor saves it, since
   * a native image cannot generate one.
   */
  public static void generateProxyClass() {
    try (MillraceExecutor sample = MillraceExecutor.builder("sample").build()) {
      ExistingPool.asBean(sample, task -> task);
    }
  }

  static ThreadPoolTaskExecutor executor(
      ThreadPoolTaskExecutorBuilder threadPoolTaskExecutorBuilder, ContextPools pools) {
    return threadPoolTaskExecutorBuilder.configure(
        new MillraceTaskExecutor(ContextPools.EXECUTOR, true, pools));
  }

  static ThreadPoolTaskExecutor mvcExecutor(
      ThreadPoolTaskExecutorBuilder threadPoolTaskExecutorBuilder, ContextPools pools) {
    ThreadPoolTaskExecutor executor =
        pools.options().mvc().enabled()
            ? threadPoolTaskExecutorBuilder.configure(
                new MillraceTaskExecutor(ContextPools.MVC_EXECUTOR, true, pools))
            : threadPoolTaskExecutorBuilder.build();
    executor.setThreadNamePrefix(executor.getThreadNamePrefix() + "mvc-");
    return executor;
  }

  static SimpleAsyncTaskExecutor virtualExecutor(
      SimpleAsyncTaskExecutorBuilder simpleAsyncTaskExecutorBuilder, ContextPools pools) {
    return simpleAsyncTaskExecutorBuilder.configure(
        new VirtualTaskExecutor(ContextPools.EXECUTOR, pools));
  }

  static SimpleAsyncTaskExecutor virtualMvcExecutor(
      SimpleAsyncTaskExecutorBuilder simpleAsyncTaskExecutorBuilder, ContextPools pools) {
    SimpleAsyncTaskExecutor executor =
        pools.options().mvc().enabled()
            ? simpleAsyncTaskExecutorBuilder.configure(
                new VirtualTaskExecutor(ContextPools.MVC_EXECUTOR, pools))
            : simpleAsyncTaskExecutorBuilder.build();
    executor.setThreadNamePrefix(executor.getThreadNamePrefix() + "mvc-");
    return executor;
  }

  static ThreadPoolTaskScheduler scheduler(
      ThreadPoolTaskSchedulerBuilder threadPoolTaskSchedulerBuilder, ContextPools pools) {
    return threadPoolTaskSchedulerBuilder.configure(
        new MillraceTaskScheduler(ContextPools.SCHEDULER, true, pools));
  }

  static LaneExecutor lane(String pool, String lane, ContextPools pools) {
    return new LaneExecutor(pool, lane, pools);
  }

  static AsyncTaskExecutor namedPool(
      String name,
      ObjectProvider<ThreadPoolTaskExecutorBuilder> boot,
      ObjectProvider<TaskDecorator> decorators,
      ContextPools pools) {
    ThreadPoolTaskExecutorBuilder builder = boot.getIfUnique();
    // Of several decorators, Boot 3 takes the primary one and Boot 4 all. The builder reveals its
    // choice only by configuring an executor, so it is given one that is never started.
    TaskDecorator decorator =
        builder == null
            ? decorators.getIfUnique(() -> task -> task)
            : builder.customizers(List.of()).configure(new MillraceTaskExecutor(name, true, pools))
                ::decorate;
    Executor existing = pools.running(name);
    return existing != null
        ? ExistingPool.asBean(existing, decorator)
        : pools.build(tuner -> new NamedPool(tuner.executor(name), decorator));
  }
}
