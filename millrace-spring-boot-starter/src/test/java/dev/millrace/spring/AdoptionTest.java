package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.RuntimeBeanReference;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Which of the application's beans are adopted, and what they gain. */
class AdoptionTest extends BootTest {
  private static final String ALL = "millrace.adopt=all";

  private final Gate gate = new Gate();

  private static ThreadPoolTaskExecutor initialized(String prefix) {
    ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor();
    executor.setThreadNamePrefix(prefix);
    executor.setMaxPoolSize(4);
    executor.setQueueCapacity(10);
    executor.initialize();
    return executor;
  }

  static class Typical {
    @Bean
    Executor orders() {
      return initialized("order-");
    }

    @Bean({"mailExecutor", "mail"})
    ThreadPoolTaskExecutor mailExecutor() {
      return initialized("mail-");
    }

    @Bean
    TaskScheduler taskScheduler() {
      return new ThreadPoolTaskScheduler();
    }
  }

  private App typical(String... properties) {
    return app(properties).with(Typical.class);
  }

  @Test
  void onlyTheNamedBeanIsAdoptedAndItsKeysStandOverTheCode() throws Exception {
    var app = typical("millrace.pools.orders.max-threads=8").start();

    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get())
        .isEqualTo("order-1 on Millrace");
    var orders = app.getBean("orders", ThreadPoolTaskExecutor.class);
    assertThat(orders.getMaxPoolSize()).isEqualTo(8);
    assertThat(orders.getQueueCapacity()).isEqualTo(10);
    String hint = " (to adopt it, name it under millrace.pools or set millrace.adopt=all)";
    assertThat(startupReport())
        .containsExactly(
            "Adopted: orders", "Watched: mailExecutor" + hint, "Watched: taskScheduler" + hint);
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void allAreAdoptedByOneKey() {
    var app = typical(ALL).start();

    assertThat(poolNames(app)).containsExactlyInAnyOrder("orders", "mailExecutor", "taskScheduler");
    assertThat(watchedNames(app)).isEmpty();
    assertThat(startupReport()).singleElement().asString().startsWith("Adopted: ");
  }

  @ParameterizedTest
  @CsvSource({
    "millrace.pools.mail.run-timeout=5s, mail",
    "millrace.pools.mail-executor.run-timeout=5s, mailExecutor",
    "millrace.pools.mailExecutor=, mailExecutor",
    "millrace.lanes.mailExecutor.bulk.max-concurrency=1, mailExecutor",
    "millrace.pools.taskScheduler.threads=2, taskScheduler"
  })
  void everyWayToNameABeanAdoptsItAndMakesNoSecondPool(String property, String pool) {
    assertThat(poolNames(typical(property).start())).containsExactly(pool);
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void adoptedBeanHasTimeOutsAndIsRetunedLive() throws Exception {
    var app = typical("millrace.pools.orders.run-timeout=1ms").start();

    assertThatThrownBy(app.getBean(Jobs.class).callOnOrders(gate)::get)
        .hasCauseInstanceOf(TimeoutException.class);
    pool(app, "orders").retune("test", "queue-capacity=99");
    assertThat(app.getBean("orders", ThreadPoolTaskExecutor.class).getQueueCapacity())
        .isEqualTo(99);
  }

  @Test
  void keysThatDoNotFitStopTheStart() {
    assertThat(refusalOf(typical("millrace.pools.orders.core-threads=5")))
        .contains("orders", "core-threads");
  }

  @Test
  void poolFromTheBeanMethodEndsWithTheBean() {
    ThreadPoolTaskExecutor original = initialized("first-");
    ThreadPoolExecutor first = original.getThreadPoolExecutor();

    app(ALL).bean("orders", Executor.class, original).start().close();

    assertThat(first.isShutdown()).isTrue();
  }

  @Test
  void closingDoesNotWaitForTheQueueOfAnAdoptedBean() throws Exception {
    var app = typical(ALL, "spring.lifecycle.timeout-per-shutdown-phase=1h").start();
    // Spring's own wait is for running tasks, and its hooks do not see a lane's backlog.
    Lane slow = ((MillraceExecutor) pool(app, "orders")).lane("slow", lane -> lane.maxRate(0.001));
    slow.submit(() -> {}).get();
    Future<?> queued = slow.submit(() -> {});

    app.close();

    assertThat(queued).isCancelled();
  }

  @Configuration
  static class TwoNames implements AsyncConfigurer {
    @Bean(initMethod = "initialize")
    ThreadPoolTaskExecutor orders() {
      return initialized("order-");
    }

    @Bean(initMethod = "initialize")
    ThreadPoolTaskScheduler clock() {
      return new ThreadPoolTaskScheduler();
    }

    @Bean
    @Override
    public Executor getAsyncExecutor() {
      return orders();
    }
  }

  @Test
  void beanThatIsInitializedAgainHasOnePool() throws Exception {
    var app = app(ALL, "millrace.pools.orders.queue-capacity=7").with(TwoNames.class).start();

    assertThat(poolNames(app)).containsExactlyInAnyOrder("orders", "clock");
    assertThat(pool(app, "orders").stats().queueCapacity()).isEqualTo(7);
    assertThat(app.getBean(Jobs.class).call(Where.AM_I).get()).isEqualTo("order-1 on Millrace");
    assertThat(startupReport()).singleElement().asString().startsWith("Adopted: ");
  }

  @Test
  void initializingAgainAppliesWhatHasChanged() {
    var app = typical(ALL).start();
    var orders = app.getBean("orders", ThreadPoolTaskExecutor.class);
    RejectedExecutionHandler handler = (task, pool) -> {};
    ThreadFactory threads = Thread::new;

    orders.setQueueCapacity(3);
    orders.setAllowCoreThreadTimeOut(true);
    orders.setRejectedExecutionHandler(handler);
    orders.setThreadFactory(threads);
    orders.initialize();

    ThreadPoolExecutor pool = orders.getThreadPoolExecutor();
    assertThat(pool(app, "orders")).isSameAs(pool);
    assertThat(pool.getQueue().remainingCapacity()).isEqualTo(3);
    assertThat(pool.allowsCoreThreadTimeOut()).isTrue();
    assertThat(pool.getRejectedExecutionHandler()).isSameAs(handler);
    assertThat(pool.getThreadFactory()).isSameAs(threads);
  }

  @Test
  void executorOfAnAsyncConfigurerIsAdoptedThoughItIsNoBean() throws Exception {
    AsyncConfigurer configurer =
        new AsyncConfigurer() {
          @Override
          public Executor getAsyncExecutor() {
            return initialized("async-");
          }
        };
    var app =
        app("millrace.pools.asyncConfigurer.max-threads=9")
            .bean("configurer", AsyncConfigurer.class, configurer)
            .start();

    assertThat(app.getBean(Jobs.class).call(Where.AM_I).get()).isEqualTo("async-1 on Millrace");
    assertThat(settings(app, "asyncConfigurer")).containsEntry("max-threads", "9");
    assertThat(startupReport()).contains("Adopted: asyncConfigurer");
    pool(app, "asyncConfigurer").shutdown(); // Spring never does.
  }

  static class LazyBeans {
    @Bean
    @Lazy
    Executor orders() {
      return initialized("order-");
    }

    @Bean
    @Lazy
    Executor other() {
      return initialized("other-");
    }
  }

  @Test
  void lazyBeanIsAdoptedOrWatchedWhenItIsMade() throws Exception {
    var app = app("millrace.pools.orders.max-threads=8").with(LazyBeans.class).start();
    assertThat(poolNames(app)).doesNotContain("orders");
    assertThat(startupReport()).anyMatch(it -> it.matches(".* on first use: .*orders.*"));

    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get()).endsWith("on Millrace");
    app.getBean("other");

    assertThat(watchedNames(app)).containsExactly("other");
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @SuppressWarnings("serial")
  static class Subclass extends ThreadPoolTaskExecutor {}

  @Test
  void subclassStaysWatchedAndTakesItsSizes() throws Exception {
    Subclass subclass = new Subclass();
    var app =
        app("millrace.pools.orders.core-threads=3")
            .bean("orders", Executor.class, subclass)
            .start();

    assertThat(app.getBean("orders")).isSameAs(subclass);
    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get()).isEqualTo("orders-1");
    assertThat(subclass.getThreadPoolExecutor().getCorePoolSize()).isEqualTo(3);
    assertThat(startupReport())
        .contains("Watched: orders (it is a subclass, " + Subclass.class.getName() + ")");
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void keyThatAWatchedPoolLacksIsReportedAndNoneOfItsKeysApply() {
    Subclass subclass = new Subclass();
    app("millrace.pools.orders.core-threads=3", "millrace.pools.orders.run-timeout=1s")
        .bean("orders", Executor.class, subclass)
        .start();

    assertThat(subclass.getThreadPoolExecutor().getCorePoolSize()).isOne();
    assertThat(logged(Level.WARN))
        .singleElement()
        .asString()
        .startsWith("millrace.pools.orders has no effect")
        .contains("run-timeout");
  }

  static class NeedsTheExecutor implements TaskDecorator {
    @Autowired Executor orders;

    @Override
    public Runnable decorate(Runnable task) {
      return task;
    }
  }

  @Test
  void beanInACircularReferenceStaysWatched() {
    var app =
        app(ALL, "spring.main.allow-circular-references=true")
            .prepare(
                context -> {
                  context.registerBean(
                      "orders",
                      ThreadPoolTaskExecutor.class,
                      bean ->
                          bean.getPropertyValues()
                              .add("taskDecorator", new RuntimeBeanReference("decorator")));
                  context.registerBean("decorator", NeedsTheExecutor.class);
                })
            .withoutScheduling()
            .start();

    assertThat(app.getBean(NeedsTheExecutor.class).orders).isSameAs(app.getBean("orders"));
    assertThat(startupReport()).containsExactly("Watched: orders (it is in a circular reference)");
  }

  @Test
  void bootsExecutorThatIsSwitchedOffIsNotAdopted() {
    var app = app(ALL, "millrace.scheduling.enabled=false").start();

    assertThat(watchedNames(app)).isEmpty();
    assertThat(startupReport())
        .containsExactly(
            "On Millrace: applicationTaskExecutor",
            "Left alone: taskScheduler (the starter is switched off for it)");
  }
}
