package dev.millrace.spring.internal.naming;

import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * Puts an {@link AsyncAdvice} on each side of Spring's own, on the proxies that have that. It makes
 * no proxy. It is not {@code Ordered}, and so comes after the processor of {@code @EnableAsync}.
 */
public final class AsyncMethods implements BeanPostProcessor {
  /** Creates the processor. */
  public AsyncMethods() {}

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    for (Object each = bean;
        each instanceof Advised proxy;
        each = AopProxyUtils.getSingletonTarget(each)) {
      advise(proxy);
    }
    return bean;
  }

  private static void advise(Advised proxy) {
    Advisor[] advisors = proxy.getAdvisors();
    if (advisors == null) {
      return; // A mock of a proxy.
    }
    for (int i = 0; i < advisors.length && !proxy.isFrozen(); i++) {
      if (advisors[i].getAdvice() instanceof AsyncAdvice) {
        return; // The same proxy is a bean under another name too.
      }
      if (advisors[i].getAdvice() instanceof AsyncExecutionInterceptor) {
        Pointcut methods =
            advisors[i] instanceof PointcutAdvisor some ? some.getPointcut() : Pointcut.TRUE;
        proxy.addAdvisor(i + 1, new DefaultPointcutAdvisor(methods, new AsyncAdvice.Inside()));
        proxy.addAdvisor(i, new DefaultPointcutAdvisor(methods, new AsyncAdvice.Outside()));
        return;
      }
    }
  }
}
