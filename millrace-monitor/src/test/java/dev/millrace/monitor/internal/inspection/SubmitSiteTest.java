package dev.millrace.monitor.internal.inspection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SubmitSiteTest {
  private static final String POOL = "java.util.concurrent.ThreadPoolExecutor";

  private static List<String> sitesOf(String... classes) {
    List<StackTraceElement> stack =
        Stream.of(classes).map(name -> new StackTraceElement(name, "call", null, -1)).toList();
    return SubmitSite.frames(stack).stream().map(StackTraceElement::getClassName).toList();
  }

  @Test
  void decoratorsAndProxiesArePassedOver() {
    assertThat(
            sitesOf(
                POOL,
                "dev.millrace.MillraceExecutor",
                "io.opentelemetry.context.ContextExecutorService",
                "com.alibaba.ttl.threadpool.ExecutorTtlWrapper",
                "org.springframework.aop.interceptor.AsyncExecutionInterceptor",
                "com.shop.Mailer$$SpringCGLIB$$0",
                "com.shop.Orders"))
        .containsExactly("com.shop.Orders");
  }

  @Test
  void applicationIsPreferredToTheLibraryThatItCalled() {
    assertThat(sitesOf(POOL, "okhttp3.Dispatcher", "com.shop.Quotes", "org.apache.catalina.Valve"))
        .containsExactly("com.shop.Quotes");
  }

  @Test
  void libraryIsNamedForItsOwnTasks() {
    assertThat(sitesOf(POOL, "com.zaxxer.hikari.pool.HikariPool", "java.lang.Thread"))
        .containsExactly("com.zaxxer.hikari.pool.HikariPool");
  }

  @Test
  void packageThatOnlyBeginsLikeALibrarysIsTheApplications() {
    assertThat(sitesOf(POOL, "sunshine.Orders", "javashop.Main"))
        .containsExactly("sunshine.Orders", "javashop.Main");
  }
}
