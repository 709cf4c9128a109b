package dev.millrace.spring.internal.executor;

import dev.millrace.MillraceExecutor;
import java.lang.reflect.Method;
import java.util.concurrent.Executor;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.util.ReflectionUtils;

/**
 * Makes the bean for a name under {@code millrace.pools} out of the pool that the application
 * already has by that name. The bean decorates tasks as a {@link NamedPool} does, and leaves the
 * pool's shutdown to its owner.
 */
final class ExistingPool {
  private ExistingPool() {}

  /** Returns a bean that is also a {@link MillraceExecutor}, if the pool is one. */
  static AsyncTaskExecutor asBean(Executor pool, TaskDecorator decorator) {
    TaskExecutorAdapter adapter = new TaskExecutorAdapter(pool);
    adapter.setTaskDecorator(decorator);
    if (!(pool instanceof MillraceExecutor)) {
      return adapter;
    }
    // A proxy, since any real subclass would be a second pool.
    ProxyFactory both = new ProxyFactory();
    both.setTargetSource(new Target(pool));
    both.setProxyTargetClass(true);
    both.addInterface(AsyncTaskExecutor.class);
    both.addAdvice(
        (MethodInterceptor)
            call -> {
              Method springs =
                  ReflectionUtils.findMethod(
                      AsyncTaskExecutor.class,
                      call.getMethod().getName(),
                      call.getMethod().getParameterTypes());
              return springs == null
                  ? call.proceed()
                  : AopUtils.invokeJoinpointUsingReflection(adapter, springs, call.getArguments());
            });
    return (AsyncTaskExecutor) both.getProxy();
  }

  /** The pool's own class may be final. */
  @SuppressWarnings("serial")
  private static final class Target extends SingletonTargetSource {
    Target(Executor pool) {
      super(pool);
    }

    @Override
    public Class<?> getTargetClass() {
      return MillraceExecutor.class;
    }
  }
}
