package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Which parts of an application the starter takes, and which it leaves. */
class TakeOverTest extends BootTest {
  private static final String TOMCAT = "http-nio-127\\.0\\.0\\.1-auto-\\d+-exec-\\d+";
  private static final Executor OWN = task -> new Thread(task, "own").start();

  static class Ticker {
    final CompletableFuture<String> where = new CompletableFuture<>();

    @Scheduled(fixedDelay = 3_600_000)
    void tick() {
      where.complete(Where.now());
    }
  }

  private static String async(ApplicationContext app) throws Exception {
    return app.getBean(Jobs.class).call(Where.AM_I).get();
  }

  private static String scheduled(ApplicationContext app) throws Exception {
    return app.getBean(Ticker.class).where.get();
  }

  @Override
  App app(String... properties) {
    return super.app(properties).with(Ticker.class);
  }

  @Test
  void testsRunOnTheBootThatTheBuildChose() {
    assertThat(SpringBootVersion.getVersion()).isEqualTo(System.getProperty("boot.version"));
  }

  @Test
  void addingTheJarPutsAllFourOnMillraceWithoutAWarning() throws Exception {
    var app = app().web().start();

    assertThat(async(app)).isEqualTo("task-1 on Millrace");
    assertThat(scheduled(app)).isEqualTo("scheduling-1 on Millrace");
    assertThat(Http.of(app).get("/where-async").body()).matches("task-\\d on Millrace");
    assertThat(Http.of(app).get("/where").body()).matches(TOMCAT + " on Millrace");
    assertThat(poolNames(app))
        .containsExactlyInAnyOrder("applicationTaskExecutor", "taskScheduler", "tomcat");
    await(() -> pool(app, "taskScheduler").stats().queued() == 1);
    app.close();
    assertThat(logged(Level.WARN)).isEmpty();
    assertThat(logged(Level.INFO)).noneMatch(line -> line.contains("already been called"));
  }

  @Test
  void asyncAndTomcatCanBeSwitchedOff() throws Exception {
    var app = app("millrace.async.enabled=false", "millrace.tomcat.enabled=off").web().start();

    assertThat(async(app)).isEqualTo("task-1");
    assertThat(Http.of(app).get("/where").body()).matches(TOMCAT);
    assertThat(scheduled(app)).endsWith(" on Millrace");
    assertThat(Http.of(app).get("/where-async").body()).isEqualTo("task-mvc-1 on Millrace");
  }

  @Test
  void mvcAndSchedulingCanBeSwitchedOff() throws Exception {
    var app = app("millrace.mvc.enabled=false", "millrace.scheduling.enabled=false").web().start();

    assertThat(Http.of(app).get("/where-async").body()).isEqualTo("task-mvc-1");
    assertThat(scheduled(app)).isEqualTo("scheduling-1");
    assertThat(async(app)).endsWith(" on Millrace");
    assertThat(Http.of(app).get("/where").body()).endsWith(" on Millrace");
    assertThat(app.getBean(ThreadPoolTaskExecutor.class))
        .isSameAs(app.getBean("applicationTaskExecutor"));
  }

  @Test
  void wholeStarterCanBeSwitchedOff() throws Exception {
    var app = app("millrace.enabled=no", "millrace.pools.orders.threads=1").start();

    assertThat(async(app)).isEqualTo("task-1");
    assertThat(scheduled(app)).isEqualTo("scheduling-1");
    assertThat(app.containsBean("orders")).isFalse();
  }

  @Test
  void ownExecutorIsLeftInChargeBesideANamedPool() throws Exception {
    var app =
        app("millrace.pools.orders.threads=1")
            .withoutScheduling()
            .bean("mine", ThreadPoolTaskExecutor.class, new ThreadPoolTaskExecutor())
            .start();

    assertThat(async(app)).isEqualTo("mine-1");
    assertThat(poolNames(app)).containsExactly("orders");
  }

  @Test
  void ownBeansUnderBootsNamesAreNotReplaced() throws Exception {
    var app =
        app()
            .bean(
                "applicationTaskExecutor",
                ThreadPoolTaskExecutor.class,
                new ThreadPoolTaskExecutor())
            .bean("taskScheduler", ThreadPoolTaskScheduler.class, new ThreadPoolTaskScheduler())
            .start();

    assertThat(scheduled(app)).isEqualTo("taskScheduler-1");
    assertThat(poolNames(app)).isEmpty();
  }

  @Test
  void ownAsyncConfigurerIsLeftInCharge() throws Exception {
    AsyncConfigurer configurer =
        new AsyncConfigurer() {
          @Override
          public Executor getAsyncExecutor() {
            return OWN;
          }
        };

    assertThat(async(app().bean("configurer", AsyncConfigurer.class, configurer).start()))
        .isEqualTo("own");
  }

  @Test
  void forcedExecutorRunsOnMillraceBesideTheApplicationsOwn() throws Exception {
    var app = app("spring.task.execution.mode=force").bean("own", Executor.class, OWN).start();

    assertThat(async(app)).isEqualTo("task-1 on Millrace");
  }

  @Test
  void loneNamedPoolDoesNotBecomeTheDefaultExecutor() throws Exception {
    var app =
        app("millrace.pools.orders.threads=1")
            .withoutScheduling()
            .bean("taskExecutor", Executor.class, OWN)
            .start();

    assertThat(async(app)).isEqualTo("own");
    assertThat(app.getBean(Executor.class)).isSameAs(OWN);
  }
}
