package dev.millrace.stress.search.round;

/**
 * How a scenario's thread or task lets time pass. A race needs a second thread to act while the
 * first is held, so most pauses end when a hold begins or ends.
 */
enum Pause {
  NONE,
  BRIEF,
  UNTIL_HOLD,
  PAST_RELEASE;

  private static final long BRIEF_NANOS = 100_000;

  /** An interrupt ends the pause, and stays set. */
  void take(Holds holds) {
    try {
      switch (this) {
        case NONE -> {}
        case BRIEF -> yieldFor(BRIEF_NANOS);
        case UNTIL_HOLD -> holds.awaitHold(2);
        case PAST_RELEASE -> {
          holds.awaitRelease(5);
          yieldFor(BRIEF_NANOS);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  static void yieldFor(long nanos) {
    for (long start = System.nanoTime(); System.nanoTime() - start < nanos; ) {
      Thread.yield();
    }
  }
}
