package dev.millrace.monitor.internal.console;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.monitor.internal.support.DaemonPools;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Runs the console's requests. The JDK's server reads and writes on these threads with no time
 * limit, so slow clients could hold them all. A request is therefore cut off when its time is up,
 * or when it is the oldest of too many. An interrupt does that, by closing the connection's
 * channel.
 */
public final class RequestThreads implements Executor, AutoCloseable {
  public static final int MAX_REQUESTS = 64;

  private final Duration timeLimit;

  // The extra threads serve new requests while those that were cut off are still ending.
  private final ExecutorService threads = DaemonPools.upTo(2 * MAX_REQUESTS, "millrace-console");
  private final ScheduledExecutorService timer = DaemonPools.timer("millrace-console-timer");

  /** Guarded by this. Oldest first. A thread is interrupted only while in here. */
  private final Set<Request> running = new LinkedHashSet<>();

  /** Identifies one request, so that a late timer cannot interrupt the thread's next one. */
  private static final class Request {
    final Thread thread = Thread.currentThread();
  }

  public RequestThreads(Duration timeLimit) {
    this.timeLimit = timeLimit;
  }

  @Override
  public void execute(Runnable exchange) {
    threads.execute(() -> serve(exchange));
  }

  private void serve(Runnable exchange) {
    Request request = new Request();
    Future<?> limit = timer.schedule(() -> cutOff(request), timeLimit.toNanos(), NANOSECONDS);
    begin(request);
    try {
      exchange.run();
    } finally {
      end(request);
      limit.cancel(false);
    }
  }

  private synchronized void begin(Request request) {
    if (running.size() == MAX_REQUESTS) {
      cutOff(running.iterator().next());
    }
    running.add(request);
  }

  private synchronized void cutOff(Request request) {
    if (running.remove(request)) {
      request.thread.interrupt();
    }
  }

  private synchronized void end(Request request) {
    running.remove(request);
  }

  @Override
  public void close() {
    threads.shutdownNow();
    timer.shutdownNow();
  }
}
