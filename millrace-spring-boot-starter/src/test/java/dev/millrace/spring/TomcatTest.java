package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.spring.App.On;
import dev.millrace.tomcat.OverloadValve;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.catalina.connector.Connector;
import org.apache.coyote.AbstractProtocol;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.web.server.WebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.util.ClassUtils;

class TomcatTest extends BootTest {
  static final boolean BOOT_3 = SpringBootVersion.getVersion().startsWith("3.");

  @ParameterizedTest
  @EnumSource
  void requestsTakeThreadsUpToTheMaximumAndTheRestWait(On on) throws Exception {
    var app =
        app("server.tomcat.threads.max=3", "server.tomcat.threads.min-spare=1")
            .on(on)
            .web()
            .start();
    Http http = Http.of(app);
    Gate gate = app.getBean(Pages.class).gate;

    var held = Stream.generate(() -> http.send(http.to("/gate"))).limit(3).toList();
    gate.awaitArrivals(3);
    var waiting = Stream.generate(() -> http.send(http.to("/where"))).limit(8).toList();
    gate.open();

    assertThat(held).allSatisfy(it -> assertThat(it.get().body()).isEqualTo("passed"));
    assertThat(waiting).allSatisfy(it -> assertThat(it.get().body()).matches(".*-exec-[123]\\b.*"));
  }

  @Test
  void poolHasBootsSettingsUnderItsOwnAndWorksAgainAfterAStop() {
    var app =
        app(
                "server.tomcat.threads.max=7",
                "server.tomcat.threads.min-spare=2",
                "server.tomcat.threads.max-queue-capacity=50",
                "millrace.pools.tomcat.keep-alive=5s")
            .web()
            .start();
    var first = pool(app, "tomcat");
    var settings = settings(app, "tomcat");
    assertThat(settings)
        .containsEntry("core-threads", "2")
        .containsEntry("max-threads", "7")
        .containsEntry("queue-capacity", "50")
        .containsEntry("keep-alive", "5s");

    app.stop();
    assertThat(first.isShutdown()).isTrue();
    app("millrace.pools.tomcat.keep-alive=9s").start();
    app.start();

    assertThat(Http.of(app).get("/where").body()).endsWith(" on Millrace");
    assertThat(settings(app, "tomcat")).isEqualTo(settings);
  }

  @Test
  void settingsThatDoNotFitTomcatsStopTheStart() {
    assertThat(refusalOf(app("millrace.pools.tomcat.max-threads=4").web()))
        .contains("core-threads: 10", "millrace.pools.tomcat.max-threads=4");
  }

  @Test
  void ownExecutorOfTheConnectorIsLeftInCharge() {
    Executor own = task -> new Thread(task, "own").start();

    var started =
        customizedLast(app().web(), connector -> connector.getProtocolHandler().setExecutor(own))
            .start();

    assertThat(Http.of(started).get("/where").body()).isEqualTo("own");
    assertThat(poolNames(started)).doesNotContain("tomcat");
  }

  @ParameterizedTest
  @EnumSource
  void threadSettingsOfTheLastCustomizerApply(On on) throws Exception {
    Consumer<Connector> change =
        connector -> {
          var protocol = (AbstractProtocol<?>) connector.getProtocolHandler();
          protocol.setMaxThreads(protocol.getMaxThreads() / 100);
          protocol.setMinSpareThreads(0);
          protocol.setMaxQueueSize(30);
          protocol.setThreadPriority(3);
          connector.setProperty("threadsMaxIdleTime", "20");
          connector.setProperty("daemon", "false");
        };
    var app = customizedLast(app().on(on).web(), change).start();
    var served = new CompletableFuture<Thread>();
    var priority = new CompletableFuture<Integer>();
    app.getBean(Pages.class).handler =
        () ->
            served.complete(Thread.currentThread())
                && priority.complete(Thread.currentThread().getPriority());

    Http.of(app).post("/handler", "");

    assertThat(served.get().isDaemon()).isFalse();
    assertThat(priority.get()).isEqualTo(3);
    if (on == On.MILLRACE) {
      assertThat(settings(app, "tomcat"))
          .containsEntry("core-threads", "0")
          .containsEntry("max-threads", "2")
          .containsEntry("queue-capacity", "30")
          .containsEntry("keep-alive", "20ms");
    }
    served.get().join();
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void connectorThatAsksForVirtualThreadsGetsThem() {
    var app =
        customizedLast(app().web(), connector -> connector.setProperty("useVirtualThreads", "true"))
            .start();

    assertThat(Http.of(app).get("/where").body()).matches(".*-virt-\\d+");
    assertThat(poolNames(app)).doesNotContain("tomcat");
  }

  @Test
  void connectorsPropertiesAreReadAsTomcatReadsThem() {
    Connector connector = new Connector();
    assertThat(ConnectorThreads.of(connector))
        .isEqualTo(new ConnectorThreads(false, true, 60_000, 5_000));

    connector.setProperty("UseVirtualThreads", "TRUE");
    connector.setProperty("executorTerminationTimeoutMillis", "250");
    assertThat(connector.setProperty("threadsMaxIdleTime", "soon")).isFalse();

    assertThat(ConnectorThreads.of(connector))
        .isEqualTo(new ConnectorThreads(true, true, 60_000, 250));
  }

  @Test
  void valveOnTheEngineAnswersWhatThePoolHasNoRoomFor() throws Exception {
    App app =
        app("millrace.pools.tomcat.threads=1", "millrace.pools.tomcat.queue-capacity=0").web();
    var started = app.with(overloadValve()).start();
    Http http = Http.of(started);
    Gate gate = started.getBean(Pages.class).gate;
    var held = http.send(http.to("/gate"));
    gate.awaitArrivals(1);

    assertThat(http.get("/where").statusCode()).isEqualTo(503);

    gate.open();
    assertThat(held.get().body()).isEqualTo("passed");
  }

  @Test
  void ownServerFactoryIsLeftAlone() {
    String factory =
        BOOT_3
            ? "org.springframework.boot.web.embedded.tomcat.TomcatServletWebServerFactory"
            : "org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory";

    var app =
        app()
            .web()
            .prepare(it -> it.registerBean("own", ClassUtils.resolveClassName(factory, null)))
            .start();

    assertThat(Http.of(app).get("/where").body()).matches(".*-exec-\\d+");
  }

  static Class<?> overloadValve() {
    return BOOT_3 ? ValveOnBoot3.class : ValveOnBoot4.class;
  }

  /** Changes Boot's connector after every customizer that a bean has added, ours among them. */
  static App customizedLast(App app, Consumer<Connector> change) {
    BeanPostProcessor last =
        new BeanPostProcessor() {
          @Override
          public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean instanceof WebServerFactory && BOOT_3) {
              OnBoot3.customize(bean, change);
            } else if (bean instanceof WebServerFactory) {
              OnBoot4.customize(bean, change);
            }
            return bean;
          }
        };
    return app.bean("lastCustomizer", BeanPostProcessor.class, last);
  }

  static class ValveOnBoot3
      implements WebServerFactoryCustomizer<
          org.springframework.boot.web.embedded.tomcat.ConfigurableTomcatWebServerFactory> {
    @Override
    public void customize(
        org.springframework.boot.web.embedded.tomcat.ConfigurableTomcatWebServerFactory factory) {
      factory.addEngineValves(new OverloadValve());
    }
  }

  static class ValveOnBoot4
      implements WebServerFactoryCustomizer<
          org.springframework.boot.tomcat.ConfigurableTomcatWebServerFactory> {
    @Override
    public void customize(
        org.springframework.boot.tomcat.ConfigurableTomcatWebServerFactory factory) {
      factory.addEngineValves(new OverloadValve());
    }
  }

  private static final class OnBoot3 {
    static void customize(Object factory, Consumer<Connector> change) {
      ((org.springframework.boot.web.embedded.tomcat.ConfigurableTomcatWebServerFactory) factory)
          .addConnectorCustomizers(change::accept);
    }
  }

  private static final class OnBoot4 {
    static void customize(Object factory, Consumer<Connector> change) {
      ((org.springframework.boot.tomcat.ConfigurableTomcatWebServerFactory) factory)
          .addConnectorCustomizers(change::accept);
    }
  }
}
