package dev.millrace.spring;

import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.core.task.TaskDecorator;

/** A thread-local, and the decorator that carries it to tasks. */
final class Tenant extends ThreadLocal<String> implements TaskDecorator {
  final AtomicInteger decorated = new AtomicInteger();

  @Override
  public Runnable decorate(Runnable task) {
    decorated.incrementAndGet();
    String submitters = get();
    return () -> {
      set(submitters);
      try {
        task.run();
      } finally {
        remove();
      }
    };
  }
}
