package dev.millrace.monitor.internal.delivery;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Filter;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a thread's requests out of the JDK's debug log, which prints their URLs and headers. The
 * filter is in place only while some thread is muted, and passes on the lines of all others.
 */
final class HttpLogMute {
  private static final Logger JDK = Logger.getLogger("sun.net.www.protocol.http.HttpURLConnection");

  // Written under the class's lock.
  private static final Set<Thread> MUTED = ConcurrentHashMap.newKeySet();
  private static @Nullable Filter previousFilter;

  private HttpLogMute() {}

  static synchronized void mute() {
    if (MUTED.isEmpty()) {
      Filter users = JDK.getFilter();
      previousFilter = users;
      JDK.setFilter(
          line ->
              !MUTED.contains(Thread.currentThread()) && (users == null || users.isLoggable(line)));
    }
    MUTED.add(Thread.currentThread());
  }

  static synchronized void unmute() {
    if (MUTED.remove(Thread.currentThread()) && MUTED.isEmpty()) {
      JDK.setFilter(previousFilter);
      previousFilter = null;
    }
  }
}
