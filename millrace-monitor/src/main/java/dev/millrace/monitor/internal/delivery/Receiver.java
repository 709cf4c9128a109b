package dev.millrace.monitor.internal.delivery;

import dev.millrace.monitor.internal.alarm.Notice;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A destination for notices. It gets one message at a time, on a thread of its own. */
@FunctionalInterface
public interface Receiver {
  /** A notice, and how long it has waited to be sent. */
  record Item(Notice notice, Duration waited) {}

  /**
   * A chat service's rate limit.
   *
   * @param minInterval the least time between two messages
   * @param spread a notice that is not urgent waits for a random part of this time
   */
  record Pace(Duration minInterval, Duration spread) {
    static final Pace NONE = new Pace(Duration.ZERO, Duration.ZERO);
  }

  /**
   * Why a message was not taken.
   *
   * @param reason in words that hold no secret
   * @param retryAfter how long the service asked to be left alone, or zero
   */
  record Failure(Cause cause, String reason, Duration retryAfter) {
    Failure(Cause cause, String reason) {
      this(cause, reason, Duration.ZERO);
    }
  }

  enum Cause {
    /** The service would refuse the message again. */
    REFUSED,

    /** The network or the service is in trouble, and the message may have arrived. */
    ERROR,

    /** The service's rate limit has been reached. */
    TOO_FAST
  }

  /** Returns a receiver that takes each notice by itself, in order and at once. */
  static Receiver of(Consumer<Notice> listener) {
    return message -> {
      message.forEach(item -> listener.accept(item.notice()));
      return null;
    };
  }

  /** Returns null if the message was taken. */
  @Nullable Failure receive(List<Item> message);

  /** Returns the next message: at least one of the notices, which come oldest first. */
  default List<Item> select(List<Item> waiting) {
    return List.of(waiting.get(0));
  }

  default Pace pace() {
    return Pace.NONE;
  }

  /** Called by another thread, to end a delivery that an interrupt cannot end. */
  default void abort() {}
}
