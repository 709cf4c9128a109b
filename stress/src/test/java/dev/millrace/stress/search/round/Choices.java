package dev.millrace.stress.search.round;

import java.time.Duration;
import java.util.SplittableRandom;

/** Seeded decisions. An instance is for one thread; {@link #split} makes one for another. */
public final class Choices {
  private final SplittableRandom random;

  Choices(long seed) {
    random = new SplittableRandom(seed);
  }

  public Choices split() {
    return new Choices(random.nextLong());
  }

  /** Both bounds are included. */
  public int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  public boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  @SafeVarargs
  public final <T> T oneOf(T... values) {
    return values[random.nextInt(values.length)];
  }

  /** Returns a time in which each order of magnitude is equally likely. */
  public Duration micros(int least, int most) {
    return Duration.ofNanos((long) (1_000 * least * Math.pow(1.0 * most / least, fraction())));
  }

  double fraction() {
    return random.nextDouble();
  }
}
