package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.stats.WatchedStats;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.concurrent.ConcurrentTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolExecutorFactoryBean;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** By default the application's own pools are watched, and are otherwise untouched. */
class WatchTest extends BootTest {
  private final Gate gate = new Gate();

  @Test
  void springExecutorIsWatchedAndUnchanged() throws Exception {
    ThreadPoolTaskExecutor own = new ThreadPoolTaskExecutor();
    own.setQueueCapacity(5);
    own.initialize();
    var app = app().bean("orders", Executor.class, own).start();
    Jobs jobs = app.getBean(Jobs.class);

    jobs.callOnOrders(gate);
    gate.awaitArrivals(1);
    var where = jobs.callOnOrders(Where.AM_I);

    WatchedStats stats = watched(app, "orders").stats();
    assertThat(stats.activeThreads()).hasValue(1);
    assertThat(stats.queued()).hasValue(1);
    assertThat(stats.queueCapacity()).hasValue(5);
    gate.open();
    assertThat(where.get()).isEqualTo("orders-1");
    assertThat(app.getBean("orders")).isSameAs(own);
    assertThat(own.getThreadPoolExecutor().getRejectedExecutionHandler())
        .isExactlyInstanceOf(ThreadPoolExecutor.AbortPolicy.class);
  }

  @Test
  void beanShowsTheSizesThatItsPoolWasGiven() {
    ThreadPoolTaskExecutor own = new ThreadPoolTaskExecutor();
    var app = app("millrace.adopt=named").bean("orders", Executor.class, own).start();

    watched(app, "orders").retune("test", "core-threads=4, max-threads=6, keep-alive=9s");

    assertThat(List.of(own.getCorePoolSize(), own.getMaxPoolSize(), own.getKeepAliveSeconds()))
        .containsExactly(4, 6, 9);
  }

  static class Many {
    @Bean
    ExecutorService fixed() {
      return Executors.newFixedThreadPool(2);
    }

    @Bean
    ScheduledExecutorService timers() {
      return Executors.newScheduledThreadPool(1);
    }

    @Bean
    ForkJoinPool forks() {
      return new ForkJoinPool(1);
    }

    @Bean
    ThreadPoolExecutorFactoryBean produced() {
      return new ThreadPoolExecutorFactoryBean();
    }

    @Bean
    Executor adapter() {
      return new ConcurrentTaskExecutor(Executors.newCachedThreadPool());
    }

    @Bean
    ExecutorService single() {
      return Executors.newSingleThreadExecutor();
    }

    @Bean
    @Scope("prototype")
    Executor each() {
      return new ThreadPoolTaskExecutor();
    }

    @Bean
    MillraceExecutor ours() {
      return MillraceExecutor.builder("ours").build();
    }
  }

  @Test
  void everyBeanIsListedOnceWithItsReason() {
    var app = app("millrace.adopt=all").with(Many.class).start();
    app.getBean("each");
    app.getBean("produced");

    assertThat(watchedNames(app))
        .containsExactlyInAnyOrder("fixed", "timers", "forks", "produced", "adapter");
    assertThat(startupReport())
        .contains(
            "On Millrace: ours",
            "Watched: fixed (only a ThreadPoolTaskExecutor or ThreadPoolTaskScheduler can be adopted)",
            "Left alone: each (it is a prototype)")
        .anyMatch(line -> line.matches("Left alone: single \\(its class, .*, shows no pool\\)"))
        .anyMatch(line -> line.contains("produced"))
        .hasSize(8);
  }

  @Test
  void poolThatOutlivesTheContextIsNoLongerWatchedAndGoesOn() throws Exception {
    ExecutorService shared = Executors.newCachedThreadPool();
    var app = app().prepare(it -> it.getBeanFactory().registerSingleton("shared", shared)).start();
    assertThat(watchedNames(app)).containsExactly("shared");

    app.close();

    assertThat(PoolRegistry.watched()).isEmpty();
    assertThat(shared.submit(() -> "ran").get()).isEqualTo("ran");
    shared.shutdown();
  }

  @Test
  void eachContextWatchesAndTunesItsOwn() {
    var small = new ScheduledThreadPoolExecutor(1);
    var large = new ScheduledThreadPoolExecutor(1);
    var first = app().bean("timers", ScheduledExecutorService.class, small).start();
    var second =
        app("millrace.pools.timers.threads=5")
            .bean("timers", ScheduledExecutorService.class, large)
            .start();

    assertThat(watched(first, "timers").pool()).containsSame(small);
    assertThat(watched(second, "timers").pool()).containsSame(large);
    assertThat(List.of(small.getCorePoolSize(), large.getCorePoolSize())).containsExactly(1, 5);
  }

  static class Scoped {
    @Bean
    @Scope(scopeName = "thread", proxyMode = ScopedProxyMode.TARGET_CLASS)
    ThreadPoolTaskExecutor orders() {
      return new ThreadPoolTaskExecutor();
    }
  }

  @Test
  void scopedBeanIsWatchedUnderItsOwnName() throws Exception {
    var app =
        app("millrace.adopt=all")
            .prepare(it -> it.getBeanFactory().registerScope("thread", new SimpleThreadScope()))
            .with(Scoped.class)
            .start();

    var orders = app.getBean("orders", ThreadPoolTaskExecutor.class);
    assertThat(orders.submit(Where.AM_I).get()).doesNotContain("Millrace");
    assertThat(watchedNames(app)).containsExactly("orders");
    assertThat(startupReport()).noneMatch(line -> line.startsWith("Left alone"));
    orders.shutdown();
  }

  private App configuring(Supplier<Executor> executor) {
    return app()
        .bean(
            "configurer",
            AsyncConfigurer.class,
            new AsyncConfigurer() {
              @Override
              public Executor getAsyncExecutor() {
                return executor.get();
              }
            });
  }

  @Test
  void configurerIsCalledOnceAndTheExecutorInUseIsWatched() throws Exception {
    List<ExecutorService> made = new ArrayList<>();
    var app =
        configuring(
                () -> {
                  made.add(Executors.newFixedThreadPool(1));
                  return made.get(made.size() - 1);
                })
            .start();
    assertThat(startupReport()).anyMatch(line -> line.startsWith("Watched: asyncConfigurer"));

    app.getBean(Jobs.class).call(gate);
    gate.awaitArrivals(1);

    assertThat(made).hasSize(1);
    assertThat(watched(app, "asyncConfigurer").stats().activeThreads()).hasValue(1);
    made.get(0).shutdownNow();
  }

  @Test
  void configurersExecutorThatIsABeanGoesByTheBeansName() {
    ThreadPoolTaskExecutor own = new ThreadPoolTaskExecutor();

    var app = configuring(() -> own).bean("orders", Executor.class, own).start();

    assertThat(watchedNames(app)).containsExactly("orders");
    assertThat(startupReport()).noneMatch(line -> line.contains("asyncConfigurer"));
  }

  @Test
  void configurerWithoutAnExecutorKeepsSpringsDefault() throws Exception {
    var app = configuring(() -> null).withoutScheduling().start();

    assertThat(app.getBean(Jobs.class).call(Where.AM_I).get()).isEqualTo("task-1 on Millrace");
    assertThat(startupReport()).containsExactly("On Millrace: applicationTaskExecutor");
  }

  @Test
  void configurerThatIsNotReadyAtStartUpIsAskedAgain() throws Exception {
    AtomicReference<Executor> later = new AtomicReference<>();
    var app = configuring(() -> Objects.requireNonNull(later.get(), "not yet")).start();
    assertThat(startupReport())
        .anyMatch(line -> line.matches("Left alone: asyncConfigurer.*not yet.*"));

    later.set(Runnable::run);

    assertThat(app.getBean(Jobs.class).call(() -> "ran").get()).isEqualTo("ran");
  }

  @Test
  void mockSeesNoCall() {
    ThreadPoolTaskExecutor mock = Mockito.mock(ThreadPoolTaskExecutor.class);
    var app =
        app("millrace.adopt=all")
            .prepare(it -> it.getBeanFactory().registerSingleton("orders", mock))
            .start();

    assertThat(app.getBean("orders")).isSameAs(mock);
    Mockito.verify(mock, Mockito.never()).getThreadPoolExecutor();
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        ConcurrentTaskExecutor.class,
        ThreadPoolExecutor.class,
        ScheduledThreadPoolExecutor.class,
        ForkJoinPool.class
      })
  void mockOfAnyPoolLetsTheApplicationStart(Class<?> type) {
    Object mock = Mockito.mock(type);

    var app = app().prepare(it -> it.getBeanFactory().registerSingleton("orders", mock)).start();

    assertThat(watchedNames(app)).isEmpty();
    assertThat(startupReport()).anyMatch(line -> line.startsWith("Left alone: orders"));
  }

  @Test
  void poolWhoseGetterThrowsLetsTheApplicationStart() {
    var secretive =
        new ScheduledThreadPoolExecutor(1) {
          @Override
          public BlockingQueue<Runnable> getQueue() {
            throw new UnsupportedOperationException("no queue to show");
          }
        };

    app().bean("timers", ScheduledExecutorService.class, secretive).start();

    assertThat(startupReport()).contains("Left alone: timers (no queue to show)");
  }

  /** As in JHipster and Spring Security. */
  private record Wrapper(Executor inner, Executor other) implements Executor {
    Wrapper(Executor inner) {
      this(inner, Runnable::run);
    }

    @Override
    public void execute(Runnable task) {
      inner.execute(task);
    }
  }

  @Test
  void poolInsideWrappersIsWatchedAndTuned() {
    ThreadPoolTaskExecutor inner = new ThreadPoolTaskExecutor();
    inner.initialize();
    Executor wrapper = new Wrapper(new Wrapper(inner));

    var app = configuring(() -> wrapper).set("millrace.pools.asyncConfigurer.threads=3").start();

    assertThat(watched(app, "asyncConfigurer").pool()).containsSame(inner.getThreadPoolExecutor());
    assertThat(inner.getCorePoolSize()).isEqualTo(3);
  }

  @Test
  void wrappedPoolThatIsABeanKeepsItsNameAndAWrapperOfTwoIsLeftAlone() {
    ExecutorService shared = Executors.newCachedThreadPool();
    Executor two = new Wrapper(Executors.newCachedThreadPool(), Executors.newCachedThreadPool());

    var app =
        app()
            .bean("secured", Executor.class, new Wrapper(shared))
            .bean("router", Executor.class, two)
            .prepare(it -> it.getBeanFactory().registerSingleton("shared", shared))
            .start();

    assertThat(watchedNames(app)).containsExactly("shared");
    assertThat(startupReport()).anyMatch(line -> line.startsWith("Left alone: router"));
  }
}
