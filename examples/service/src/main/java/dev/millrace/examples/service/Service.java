package dev.millrace.examples.service;

import dev.millrace.monitor.Console;
import java.time.Duration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;

/**
 * A small shop on Spring Boot. It has pools of its own, which the starter adopts or watches, and
 * the only code that knows of Millrace is the line that prints the console's address.
 */
@SpringBootApplication(proxyBeanMethods = false)
@EnableAsync
@EnableScheduling
public final class Service {
  private Service() {}

  /**
   * Runs for {@code service.lifetime}. The arguments are Boot's, such as {@code
   * --server.port=8080}.
   */
  public static void main(String[] args) throws InterruptedException {
    try (ConfigurableApplicationContext shop = SpringApplication.run(Service.class, args)) {
      Environment settings = shop.getEnvironment();
      Duration lifetime = settings.getRequiredProperty("service.lifetime", Duration.class);
      System.out.printf(
          """
          Order:    %1$s/orders/42
          Pools:    %1$s/actuator/millrace
          Console:  %2$s
          It ends by itself in %3$d seconds, or on Ctrl-C.
          """,
          settings.resolveRequiredPlaceholders("http://${server.address}:${local.server.port}"),
          shop.getBean(Console.class).uri(),
          lifetime.toSeconds());
      Thread.sleep(lifetime.toMillis());
    }
  }
}
