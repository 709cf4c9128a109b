package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.stats.PoolObserver;
import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The log and the observers of a watched pool. Such a pool has no maintenance ticks to write counts
 * of suppressed warnings, so a fault that repeats is logged only the first time.
 */
public final class WatchedEvents {
  public final PoolTraits traits;
  public final Observers observers;
  private final Set<String> warned = ConcurrentHashMap.newKeySet();

  public WatchedEvents(String name) {
    traits = new PoolTraits(name, PoolTraits.QueueKind.FOREIGN, false, false);
    observers = new Observers(traits);
  }

  /** Attaches the observer that the user's supplier returns, unless it returns null. */
  public void attach(Object owner, Supplier<@Nullable PoolObserver> source) {
    try {
      PoolObserver observer = source.get();
      if (observer != null) {
        observers.add(owner, observer);
      }
    } catch (Throwable failure) {
      userCodeThrew("Attaching an observer", failure);
    }
  }

  public void dispatch(Consumer<PoolObserver> event) {
    for (Observers.Attached each : observers.current()) {
      try {
        event.accept(each.observer());
      } catch (Throwable failure) {
        userCodeThrew("An observer", failure);
      }
    }
  }

  public void userCodeThrew(String source, Throwable cause) {
    warnOnce("carries on after an exception. " + source + " threw it.", cause);
  }

  /** Logs a message, which follows the pool's name as the rest of a sentence. */
  public void info(String message) {
    LogSink.writeQuietly(Level.INFO, traits, message, null);
  }

  public void warn(String message) {
    LogSink.writeQuietly(Level.WARNING, traits, message, null);
  }

  /** Logs a warning unless it has been logged before. There must be few different messages. */
  public void warnOnce(String message, @Nullable Throwable cause) {
    if (warned.add(message)) {
      LogSink.writeQuietly(Level.WARNING, traits, message, cause);
    }
  }
}
