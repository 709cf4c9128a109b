package dev.millrace.spring;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.millrace.ManagedPool;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.TaskFailure;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;
import org.springframework.core.task.TaskDecorator;

/** Keeps the failures that are logged and observed, and reads a pool's kinds. */
abstract class NamingFixture extends BootTest {
  static final TaskDecorator CARRIES_MDC =
      task -> {
        String user = MDC.get("user");
        return () -> {
          MDC.put("user", user);
          try {
            task.run();
          } finally {
            MDC.clear();
          }
        };
      };

  /** A log record with an exception. */
  record Logged(String logger, String message, Map<String, String> mdc) {}

  final List<Logged> loggedFailures = new CopyOnWriteArrayList<>();
  final List<TaskFailure> observed = new CopyOnWriteArrayList<>();

  private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
  private final AppenderBase<ILoggingEvent> appender =
      new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
          if (event.getThrowableProxy() != null && event.getLevel().isGreaterOrEqual(Level.WARN)) {
            loggedFailures.add(
                new Logged(
                    event.getLoggerName(), event.getFormattedMessage(), event.getMDCPropertyMap()));
          }
        }
      };

  @BeforeEach
  void keepFailures() {
    appender.start();
    root.addAppender(appender);
  }

  @AfterEach
  void stopKeepingFailures() {
    root.detachAppender(appender);
    MDC.clear();
  }

  ManagedPool observe(ManagedPool pool) {
    var unused =
        pool.observe(
            new PoolObserver() {
              @Override
              public void taskFailed(TaskFailure failure) {
                observed.add(failure);
              }
            });
    return pool;
  }

  List<String> observedTasks() {
    return observed.stream().map(failure -> failure.task().toString()).toList();
  }

  /** Returns a figure of a kind, or 0 if the pool has no such kind. */
  static long figure(ManagedPool pool, String kind, ToLongFunction<KindStats> figure) {
    return pool.kinds().stream().filter(it -> it.name().equals(kind)).mapToLong(figure).sum();
  }

  static List<String> kindNames(ManagedPool pool) {
    return pool.kinds().stream().map(KindStats::name).toList();
  }
}
