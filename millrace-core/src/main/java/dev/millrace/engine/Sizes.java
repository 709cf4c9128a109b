package dev.millrace.engine;

import java.time.Duration;

/**
 * How many workers a pool may have, and how long they idle. A change replaces the whole value, so
 * nobody ever sees half of one, and a bad one throws before anything has changed.
 *
 * @param core the workers that stay when idle
 * @param max the most workers there may be
 * @param keepAliveNanos how long any other worker idles
 * @param coreTimesOut whether the core workers time out too
 * @param autoLimit what self-sizing allows at present, or 0 if the pool does not size itself
 * @param generation a worker that was made under another must end
 */
public record Sizes(
    int core, int max, long keepAliveNanos, boolean coreTimesOut, int autoLimit, int generation) {
  /** Checks the values, and throws {@link IllegalArgumentException} naming a bad one. */
  public Sizes {
    if (core < 0) {
      throw new IllegalArgumentException("core threads must be 0 or more, but was " + core);
    }
    if (max < 1) {
      throw new IllegalArgumentException("max threads must be 1 or more, but was " + max);
    }
    if (core > max) {
      throw new IllegalArgumentException(
          "core threads (" + core + ") must not be more than max threads (" + max + ")");
    }
    if (keepAliveNanos < 0) {
      throw new IllegalArgumentException(
          "keepAlive must be zero or more, but was " + Duration.ofNanos(keepAliveNanos));
    }
    if (coreTimesOut && keepAliveNanos == 0) {
      throw new IllegalArgumentException(
          "keepAlive must be positive while core threads may time out, but was 0");
    }
  }

  /** Creates the sizes of a pool that does not size itself. */
  public Sizes(int core, int max, long keepAliveNanos, boolean coreTimesOut) {
    this(core, max, keepAliveNanos, coreTimesOut, 0, 0);
  }

  /** Returns these sizes with another self-sizing limit; 0 turns self-sizing off. */
  public Sizes withAutoLimit(int limit) {
    return new Sizes(core, max, keepAliveNanos, coreTimesOut, limit, generation);
  }

  /** Returns these sizes with other bounds. */
  public Sizes withThreads(int core, int max) {
    return new Sizes(core, max, keepAliveNanos, coreTimesOut, autoLimit, generation);
  }

  /** Returns these sizes with another keep-alive. */
  public Sizes withKeepAlive(long nanos) {
    return new Sizes(core, max, nanos, coreTimesOut, autoLimit, generation);
  }

  /** Returns these sizes with core time-out on or off. */
  public Sizes withCoreTimeOut(boolean on) {
    return new Sizes(core, max, keepAliveNanos, on, autoLimit, generation);
  }

  /** Returns these sizes with another generation. */
  Sizes withGeneration(int value) {
    return new Sizes(core, max, keepAliveNanos, coreTimesOut, autoLimit, value);
  }

  /**
   * Returns how many workers admission may have: the self-sizing limit within the bounds, or max.
   */
  int limit() {
    return autoLimit == 0 ? max : Math.min(Math.max(autoLimit, core), max);
  }

  /** Returns how many workers never time out. */
  int permanent() {
    return coreTimesOut ? 0 : core;
  }
}
