package dev.millrace.spring;

import dev.millrace.spring.internal.context.ContextPools;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.Ordered;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.web.servlet.config.annotation.AsyncSupportConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Gives asynchronous requests an executor of their own. */
final class MvcAsyncConfigurer implements WebMvcConfigurer, Ordered {
  private final BeanFactory beans;

  MvcAsyncConfigurer(BeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public void configureAsyncSupport(AsyncSupportConfigurer configurer) {
    configurer.setTaskExecutor(beans.getBean(ContextPools.MVC_EXECUTOR, AsyncTaskExecutor.class));
  }

  /**
   * After Boot's configurer, which has 0, and before the application's, which can then override it.
   */
  @Override
  public int getOrder() {
    return 1;
  }
}
