package dev.millrace.examples.service;

import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import org.slf4j.MDC;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** The pools that a service collects over the years. None of this code knows of Millrace. */
@Configuration(proxyBeanMethods = false)
class PoolConfiguration implements AsyncConfigurer {

  // doc:start
  @Bean
  Executor orderExecutor() {
    ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor();
    executor.setCorePoolSize(8);
    executor.setMaxPoolSize(16);
    executor.setQueueCapacity(100);
    executor.setThreadNamePrefix("orders-");
    executor.setTaskDecorator(PoolConfiguration::withLogContext);
    executor.initialize();
    return executor;
  }

  // doc:end

  @Bean
  ThreadPoolTaskScheduler taskScheduler() {
    ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
    scheduler.setPoolSize(2);
    return scheduler;
  }

  @Bean
  ExecutorService auditExecutor() {
    return Executors.newFixedThreadPool(2);
  }

  @Bean
  ExecutorService ledgerExecutor() {
    return Executors.newSingleThreadExecutor();
  }

  /** Runs the methods whose {@code @Async} names no executor. */
  @Override
  public Executor getAsyncExecutor() {
    ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor();
    executor.setCorePoolSize(2);
    executor.setMaxPoolSize(2);
    executor.setQueueCapacity(50);
    executor.setThreadNamePrefix("mail-");
    executor.setDaemon(true);
    executor.setRejectedExecutionHandler(new ThreadPoolExecutor.CallerRunsPolicy());
    executor.initialize();
    return executor;
  }

  private static Runnable withLogContext(Runnable task) {
    Map<String, String> submitters = MDC.getCopyOfContextMap();
    return () -> {
      MDC.setContextMap(submitters == null ? Map.of() : submitters);
      try {
        task.run();
      } finally {
        MDC.clear();
      }
    };
  }
}
