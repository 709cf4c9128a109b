package dev.millrace.engine;

/** Connects a pool to the sizing controller. */
public final class Sizer {
  Sizer(Engine engine, Setup setup) {}

  /** The pool may have turned busy. Any thread may call this, and it must not block or throw. */
  void poolActive() {}

  /** One tick of the housekeeper, which must not block or run the user's code. */
  void tick() {}

  /** Returns whether the housekeeper must go on ticking although the pool is idle. */
  boolean needsTicks() {
    return false;
  }

  /** The pool has terminated. */
  void close() {}
}
