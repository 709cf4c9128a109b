package dev.millrace.monitor.internal.support;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.task.Named;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * Turns users' tasks and exceptions into short text. That runs their code, which may throw or
 * block: a stuck task often holds the very lock that its {@code toString} needs. So it runs on
 * separate threads with a time-out, and the class name stands in if it fails. While a call that
 * timed out is still running, no other object of that class is called.
 */
public final class Describer implements AutoCloseable {
  public static final Duration TIMEOUT = Duration.ofSeconds(1);

  private static final int MAX_THREADS = 16;
  private static final int MAX_CAUSES = 5;
  private static final int MAX_FRAMES = 20;

  private final ExecutorService threads = DaemonPools.upTo(MAX_THREADS, "millrace-monitor-text");

  /** The calls that timed out, by class name. */
  private final Map<String, Future<String>> timedOut = new ConcurrentHashMap<>();

  /** Returns the class name of a task, without the serial number and address of a lambda. */
  public static String typeOf(Object task) {
    return TaskNames.ofClass(task.getClass().getName());
  }

  /** Returns one line that names the task, or the task inside a wrapper of the JDK's. */
  public String name(Object task) {
    if (task.getClass().isHidden()) {
      return typeOf(task);
    }
    return callOrClassName(task, () -> nameOf(task));
  }

  private static String nameOf(Object task) {
    String name = TaskNames.ofText(task.toString(), task.getClass().getName());
    return task instanceof Named named && name.equals(typeOf(task))
        ? Text.line(named.kindName())
        : name;
  }

  /** Returns the exception's first line, and under it its top frames and those of its causes. */
  public String trace(Throwable thrown) {
    return callOrClassName(thrown, () -> print(thrown));
  }

  private String callOrClassName(Object subject, Supplier<String> userCode) {
    String type = subject.getClass().getName();
    timedOut.values().removeIf(Future::isDone);
    if (timedOut.containsKey(type)) {
      return typeOf(subject);
    }
    try {
      Future<String> result = threads.submit(() -> orClassName(subject, userCode));
      try {
        return result.get(TIMEOUT.toNanos(), NANOSECONDS);
      } catch (TimeoutException e) {
        timedOut.put(type, result);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | RejectedExecutionException failed) {
      // The class name will do.
    }
    return typeOf(subject);
  }

  /** A future that is kept must not hold an exception, and with it the class that threw it. */
  private static String orClassName(Object subject, Supplier<String> userCode) {
    try {
      return userCode.get();
    } catch (Throwable failed) {
      return typeOf(subject);
    }
  }

  private static String print(Throwable thrown) {
    StringBuilder text = new StringBuilder();
    Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Throwable link = thrown;
        link != null && seen.size() < MAX_CAUSES && seen.add(link);
        link = link.getCause()) {
      text.append(seen.size() == 1 ? "" : "\nCaused by: ").append(Text.line(link.toString()));
      StackTraceElement[] frames = link.getStackTrace();
      for (int i = 0; i < Math.min(frames.length, MAX_FRAMES); i++) {
        text.append("\n  at ").append(Text.frame(frames[i]));
      }
      if (frames.length > MAX_FRAMES) {
        text.append("\n  ... ").append(frames.length - MAX_FRAMES).append(" more");
      }
    }
    return text.toString();
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
