package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.context.ContextPools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.NestedExceptionUtils;

/** Starts applications, keeps their log, and fails a test after which a pool lives on. */
abstract class BootTest {
  static {
    System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
  }

  private final List<ConfigurableApplicationContext> started = new ArrayList<>();
  private final List<ILoggingEvent> log = new CopyOnWriteArrayList<>();
  private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
  private final AppenderBase<ILoggingEvent> appender =
      new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
          log.add(event);
        }
      };

  @BeforeEach
  void keepTheLog() {
    appender.start();
    root.addAppender(appender);
  }

  @AfterEach
  void closeEverything() throws InterruptedException {
    started.forEach(ConfigurableApplicationContext::close);
    root.detachAppender(appender);
    await(() -> PoolRegistry.pools().isEmpty() && PoolRegistry.watched().isEmpty());
    await(
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().equals("millrace-drain")));
  }

  App app(String... properties) {
    return new App(context -> started.add(0, context)).set(properties);
  }

  /** Returns the message with which an application refuses to start. */
  static String refusalOf(App app) {
    Throwable failure = catchThrowable(app::start);
    assertThat(failure).as("the failure of the start").isNotNull();
    Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
    assertThat(cause).isInstanceOf(SettingsException.class);
    return cause.getMessage();
  }

  static List<String> poolNames(ApplicationContext app) {
    return app.getBean(ContextPools.class).visible().stream().map(ManagedPool::name).toList();
  }

  static List<String> watchedNames(ApplicationContext app) {
    return app.getBean(ContextPools.class).visibleWatched().stream()
        .map(WatchedPool::name)
        .toList();
  }

  static WatchedPool watched(ApplicationContext app, String name) {
    assertThat(watchedNames(app)).containsOnlyOnce(name);
    return app.getBean(ContextPools.class).visibleWatched().get(watchedNames(app).indexOf(name));
  }

  /** Returns the lines of the one message that lists the pools. */
  List<String> startupReport() {
    List<String> reports =
        logged(Level.INFO).stream().filter(it -> it.startsWith("Millrace and this")).toList();
    assertThat(reports).hasSize(1);
    return reports.get(0).lines().skip(1).map(String::strip).toList();
  }

  static ManagedPool pool(ApplicationContext app, String name) {
    assertThat(poolNames(app)).containsOnlyOnce(name);
    return app.getBean(ContextPools.class).visible().get(poolNames(app).indexOf(name));
  }

  static Map<String, String> settings(ApplicationContext app, String pool) {
    return pool(app, pool).settings().asMap();
  }

  static CompletableFuture<Void> closeInBackground(ConfigurableApplicationContext app) {
    return CompletableFuture.runAsync(app::close, task -> new Thread(task, "closer").start());
  }

  List<String> logged(Level least) {
    return log.stream()
        .filter(event -> event.getLevel().isGreaterOrEqual(least))
        .map(ILoggingEvent::getFormattedMessage)
        .toList();
  }

  /** Waits for a condition, within the test's time limit. */
  static void await(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(2);
    }
  }
}
