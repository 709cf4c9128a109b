package dev.millrace.engine;

import java.lang.System.Logger.Level;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One pool's warnings. Of each topic, the first few in a window are written in full and the rest
 * are counted, so that a storm cannot fill a disk or bury another topic. It never throws.
 */
final class PoolLog {
  private static final int SHOWN_PER_WINDOW = 5;
  private static final long WINDOW_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** The kinds of warning, each with the words that follow "N more". */
  enum Topic {
    FAILED("tasks failed"),
    UNCOLLECTED("failures are not yet collected"),
    PERIODIC_STOPPED("periodic tasks failed and will not run again"),
    TIMED_OUT("tasks timed out"),
    RAN_LATE("tasks ran late"),
    DROPPED_FUTURE("tasks were dropped and their futures cancelled"),
    DROPPED_TASK("tasks were dropped"),
    USER_CODE("exceptions came from hooks, listeners or handlers"),
    THREADS("times it could not start a thread or interrupt one"),
    STALL("times it stalled"),
    SETTINGS("warnings about its settings"),
    SHUTDOWN("times it cancelled timers");

    private final String summary;

    Topic(String summary) {
      this.summary = summary;
    }
  }

  private static final class Window {
    final long start = System.nanoTime();
    int shown;
    long heldBack;

    boolean isOver() {
      return System.nanoTime() - start >= WINDOW_NANOS;
    }
  }

  /** A holder, so that a pool with nothing to say never starts the logging system. */
  private static final class Sink {
    static final System.Logger LOGGER = System.getLogger("dev.millrace");
  }

  private final Engine engine;

  /** Guarded by this object's monitor, which is never held while writing. */
  private final Map<Topic, Window> windows = new EnumMap<>(Topic.class);

  /** Whether any window has a count to write. Written under the monitor. */
  private volatile boolean holdsBack;

  PoolLog(Engine engine) {
    this.engine = engine;
  }

  void warn(Topic topic, String predicate) {
    warn(topic, () -> predicate, null);
  }

  /** Logs a sentence whose subject is the pool. */
  void warn(Topic topic, Supplier<String> predicate, @Nullable Throwable cause) {
    flush(false);
    if (mayShow(topic)) {
      write(() -> " " + predicate.get(), cause);
    } else {
      engine.watch.ensureWatched();
    }
  }

  /** Logs what an operator did, which is never held back. */
  void info(String predicate) {
    write(Level.INFO, () -> engine.label() + " " + predicate, null);
  }

  /** Counts events of which there is no detail. */
  void holdBack(Topic topic, long events) {
    synchronized (this) {
      window(topic).heldBack += events;
      holdsBack = true;
    }
    engine.watch.ensureWatched();
  }

  private synchronized boolean mayShow(Topic topic) {
    Window window = window(topic);
    if (window.shown == SHOWN_PER_WINDOW) {
      window.heldBack++;
      holdsBack = true;
      return false;
    }
    window.shown++;
    return true;
  }

  private Window window(Topic topic) {
    return windows.computeIfAbsent(topic, unused -> new Window());
  }

  boolean holdsAnyBack() {
    return holdsBack;
  }

  boolean hasCountDue() {
    return holdsBack && anyCounting(Window::isOver);
  }

  private synchronized boolean anyCounting(Predicate<Window> test) {
    return windows.values().stream().anyMatch(window -> window.heldBack > 0 && test.test(window));
  }

  /** Ends the windows that are over, or all, and writes their counts. */
  void flush(boolean all) {
    for (String count = takeCount(all); count != null; count = takeCount(all)) {
      String line = count;
      write(() -> line, null);
    }
  }

  private synchronized @Nullable String takeCount(boolean all) {
    for (Iterator<Map.Entry<Topic, Window>> open = windows.entrySet().iterator();
        open.hasNext(); ) {
      Map.Entry<Topic, Window> entry = open.next();
      Topic topic = entry.getKey();
      Window window = entry.getValue();
      if (all || window.isOver()) {
        open.remove();
        if (window.heldBack > 0) {
          holdsBack = anyCounting(any -> true);
          return ": " + window.heldBack + " more " + topic.summary + ", and are not shown here.";
        }
      }
    }
    return null;
  }

  private void write(Supplier<String> rest, @Nullable Throwable cause) {
    write(Level.WARNING, () -> engine.label() + rest.get(), cause);
  }

  static void write(Level level, Supplier<String> message, @Nullable Throwable cause) {
    try {
      Sink.LOGGER.log(level, message.get(), cause);
    } catch (Throwable fromLogger) {
      // There is nobody left to tell, and the pool must go on.
    }
  }
}
