package dev.millrace.spring;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The pages of a test's web application. */
@RestController
class Pages {
  final Gate gate = new Gate();
  volatile Callable<?> handler = () -> null;
  private final Jobs jobs;

  Pages(Jobs jobs) {
    this.jobs = jobs;
  }

  @GetMapping("/where")
  String where() {
    return Where.now();
  }

  @GetMapping("/where-async")
  Callable<String> whereAsync() {
    return Where.AM_I;
  }

  @PostMapping("/handler")
  void handler() throws Exception {
    handler.call();
  }

  @GetMapping("/gate")
  String gate() throws InterruptedException {
    return gate.call();
  }

  @GetMapping("/gate-then-order")
  CompletableFuture<String> gateThenOrder() throws Exception {
    gate.call();
    return jobs.callOnOrders(() -> "ordered");
  }
}
