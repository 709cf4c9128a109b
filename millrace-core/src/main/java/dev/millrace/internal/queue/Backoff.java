package dev.millrace.internal.queue;

/**
 * Holds back a thread that has lost a race for a slot, for as long as the winner does better alone.
 *
 * <p>Two threads in step at one end of a queue move several cache lines between their cores for
 * each element. If the elements are tiny tasks, that is slower than one thread by itself. So the
 * loser watches the winner's pace, at longer and longer intervals, and joins in again as soon as
 * that drops.
 */
final class Backoff {
  private static final long FIRST_PAUSE_NANOS = 1_000;

  /** About what the shared lines cost per element. A winner slower than this needs the help. */
  private static final long NANOS_PER_ELEMENT = 300;

  private Backoff() {}

  /** Yields while {@code progress} rises fast, for no longer than {@code patienceNanos}. */
  static void behind(PaddedLong progress, long patienceNanos) {
    long start = System.nanoTime();
    long lastLook = start;
    long lastSeen = progress.getOpaque();
    for (long pause = FIRST_PAUSE_NANOS; lastLook - start + pause <= patienceNanos; pause *= 2) {
      long now;
      do {
        Thread.yield();
        now = System.nanoTime();
      } while (now - lastLook < pause);
      long seen = progress.getOpaque();
      if ((seen - lastSeen) * NANOS_PER_ELEMENT < now - lastLook) {
        return;
      }
      lastLook = now;
      lastSeen = seen;
    }
  }
}
