package dev.millrace.bench.routes;

import dev.millrace.bench.measure.Work;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The Boot application that is measured, with Tomcat's default threads. */
@EnableAutoConfiguration
@RestController
final class Shop {
  static final String HOST = "127.0.0.1";
  static final String HEALTHY = "/products";
  static final String DATABASE = "/orders";
  static final String TRIVIAL = "/hello";
  static final String WAITING = "/quotes";

  private final Semaphore connections = new Semaphore(10, true);
  private volatile double queryMillis = 15;

  @GetMapping(HEALTHY)
  String products() throws Exception {
    Work.sleep(1).perform();
    return "products";
  }

  @GetMapping(DATABASE)
  String orders() throws Exception {
    Work query = () -> Work.sleep(queryMillis).perform();
    query.holding(connections).perform();
    return "orders";
  }

  @GetMapping(TRIVIAL)
  String hello() {
    return "hello";
  }

  @GetMapping(WAITING)
  String quotes() throws Exception {
    Work.sleep(50).perform();
    return "quotes";
  }

  /**
   * Prints its port, and serves until its input ends, so that it cannot outlive the benchmark. Any
   * input makes the database sick.
   */
  public static void main(String[] args) throws IOException {
    var app = SpringApplication.run(Shop.class, args);
    System.out.println(app.getEnvironment().getProperty("local.server.port"));
    while (System.in.read() >= 0) {
      app.getBean(Shop.class).queryMillis = 500;
    }
    Runtime.getRuntime().halt(0);
  }
}
