package dev.millrace.aot;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.Pools;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.Monitor;
import dev.millrace.stats.KindStats;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.springframework.aot.AotDetector;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * A service with one pool of each sort, which prints what became of them. It is outside the
 * starter's package, so that generated code has only a user's access.
 */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableAsync
@EnableScheduling
public class AotService {
  private static final MillraceExecutor IN_A_FIELD = Pools.fixed("reports", 1);

  /** Its jobs. */
  public static class Work {
    private static final CountDownLatch SWEPT = new CountDownLatch(1);

    @Async("mailExecutor")
    public CompletableFuture<String> mail() {
      return CompletableFuture.completedFuture(Thread.currentThread().getName());
    }

    @Async("millrace.lanes.orders.partner")
    public CompletableFuture<String> order() {
      return CompletableFuture.completedFuture(Thread.currentThread().getName());
    }

    @Async("reports")
    public CompletableFuture<String> report() {
      return CompletableFuture.completedFuture(Thread.currentThread().getName());
    }

    @Scheduled(fixedDelay = 10)
    public void sweep() {
      SWEPT.countDown();
    }
  }

  @Bean
  Work work() {
    return new Work();
  }

  @Bean
  Executor mailExecutor() {
    ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor();
    executor.setThreadNamePrefix("mail-");
    executor.initialize();
    return executor;
  }

  @Bean
  ExecutorService legacy() {
    return Executors.newFixedThreadPool(2);
  }

  /** If Spring called its {@code close()}, the application would not end. */
  @Bean(defaultCandidate = false)
  @SuppressWarnings("FutureReturnValueIgnored")
  MillraceExecutor busy() {
    MillraceExecutor pool =
        new MillraceExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
    pool.submit(() -> new CountDownLatch(1).await(1, TimeUnit.DAYS));
    return pool;
  }

  public static void main(String[] args) throws Exception {
    try (var app = SpringApplication.run(AotService.class, args)) {
      Work work = app.getBean(Work.class);
      System.out.println("generated: " + AotDetector.useGeneratedArtifacts());
      System.out.printf(
          "ran on: %s %s %s%n", work.mail().get(), work.order().get(), work.report().get());
      Work.SWEPT.await();
      var pools =
          PoolRegistry.pools().stream()
              .filter(pool -> !pool.name().startsWith("millrace-"))
              .toList();
      System.out.println("pools: " + pools.stream().map(ManagedPool::name).sorted().toList());
      System.out.println(
          "watched: " + PoolRegistry.watched().stream().map(RegisteredPool::name).toList());
      System.out.println(
          "kinds: "
              + pools.stream()
                  .flatMap(pool -> pool.kinds().stream())
                  .map(KindStats::name)
                  .sorted()
                  .toList());
      System.out.println("monitors: " + app.getBeansOfType(Monitor.class).size());
      String port = app.getEnvironment().getProperty("local.server.port");
      URI orders = URI.create("http://127.0.0.1:" + port + "/actuator/millrace/orders");
      try (InputStream body = orders.toURL().openStream()) {
        System.out.println(new String(body.readAllBytes(), StandardCharsets.UTF_8));
      }
    }
    System.out.println("closed");
    IN_A_FIELD.shutdown();
    System.exit(0);
  }
}
