package dev.millrace.dubbo;

import static org.apache.dubbo.common.constants.CommonConstants.ALIVE_KEY;
import static org.apache.dubbo.common.constants.CommonConstants.CORE_THREADS_KEY;
import static org.apache.dubbo.common.constants.CommonConstants.DEFAULT_ALIVE;
import static org.apache.dubbo.common.constants.CommonConstants.DEFAULT_CORE_THREADS;
import static org.apache.dubbo.common.constants.CommonConstants.DEFAULT_QUEUES;
import static org.apache.dubbo.common.constants.CommonConstants.DEFAULT_THREADS;
import static org.apache.dubbo.common.constants.CommonConstants.DEFAULT_THREAD_NAME;
import static org.apache.dubbo.common.constants.CommonConstants.QUEUES_KEY;
import static org.apache.dubbo.common.constants.CommonConstants.THREADS_KEY;
import static org.apache.dubbo.common.constants.CommonConstants.THREAD_NAME_KEY;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import java.time.Duration;
import java.util.concurrent.Executor;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.common.threadlocal.NamedInternalThreadFactory;
import org.apache.dubbo.common.threadpool.ThreadPool;
import org.apache.dubbo.common.threadpool.support.AbortPolicyWithReport;

/**
 * The extension behind {@code threadpool="millrace"}. Dubbo finds it on the class path.
 *
 * <p>It reads {@code threads}, {@code corethreads}, {@code queues}, {@code alive} and {@code
 * threadname} from the URL, with Dubbo's defaults. A call takes an idle thread, else a new one,
 * else a place in the queue. If there is none, Dubbo reports the exhaustion in its usual way.
 *
 * <p>The pool's name is {@code threadname} without the address that Dubbo appends, so it is the
 * same on every host. Threads, and Dubbo's own messages, keep the address.
 *
 * <pre>{@code
 * ProtocolConfig protocol = new ProtocolConfig("dubbo");
 * protocol.setThreadpool("millrace");
 * protocol.setThreads(100);
 * }</pre>
 */
public final class MillraceThreadPool implements ThreadPool {
  /** Creates the extension. */
  public MillraceThreadPool() {}

  /**
   * Creates a pool, which Dubbo keeps and shuts down. It does not size itself.
   *
   * @param url has the parameters that the class comment lists
   * @return a new {@link MillraceExecutor}
   * @throws IllegalArgumentException if a parameter is not valid, naming it and its value
   */
  @Override
  public Executor getExecutor(URL url) {
    String name =
        url.getParameter(
            THREAD_NAME_KEY,
            String.valueOf(url.getAttribute(THREAD_NAME_KEY, DEFAULT_THREAD_NAME)));
    int threads = intParameter(url, THREADS_KEY, DEFAULT_THREADS, 1, Integer.MAX_VALUE);
    int core = intParameter(url, CORE_THREADS_KEY, DEFAULT_CORE_THREADS, 0, threads);
    int queues =
        intParameter(url, QUEUES_KEY, DEFAULT_QUEUES, Integer.MIN_VALUE, Integer.MAX_VALUE);
    int alive = intParameter(url, ALIVE_KEY, DEFAULT_ALIVE, 0, Integer.MAX_VALUE);
    ExecutorBuilder builder =
        MillraceExecutor.builder(withoutAddress(name, url))
            .threads(core, threads)
            .queueCapacity(queues < 0 ? Integer.MAX_VALUE : queues)
            .keepAlive(Duration.ofMillis(alive))
            .threadFactory(new NamedInternalThreadFactory(name, /* daemon= */ true))
            // Dubbo's exhaustion listeners, metrics and thread dump all depend on this handler.
            .whenFull(new AbortPolicyWithReport(name, url));
    return new DubboExecutor(builder, threads);
  }

  /** Dubbo appends a server's address to its thread name, and that differs on each host. */
  private static String withoutAddress(String threadName, URL url) {
    String suffix = "-" + url.getAddress();
    return threadName.endsWith(suffix) && threadName.length() > suffix.length()
        ? threadName.substring(0, threadName.length() - suffix.length())
        : threadName;
  }

  private static int intParameter(URL url, String key, int defaultValue, int min, int max) {
    int value;
    try {
      value = url.getParameter(key, defaultValue);
    } catch (NumberFormatException e) {
      throw invalid(url, key, "a whole number");
    }
    if (value < min) {
      throw invalid(url, key, min + " or more");
    }
    if (value > max) {
      throw invalid(url, key, max + " or less");
    }
    return value;
  }

  private static IllegalArgumentException invalid(URL url, String key, String wanted) {
    return new IllegalArgumentException(
        "threadpool=millrace needs %s to be %s, but it was \"%s\""
            .formatted(key, wanted, url.getParameter(key)));
  }
}
