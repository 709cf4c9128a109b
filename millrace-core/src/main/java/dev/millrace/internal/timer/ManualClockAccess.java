package dev.millrace.internal.timer;

import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Gives the engine what {@code ManualClock} keeps out of its public surface. */
public final class ManualClockAccess {
  /** Set by the static initializer of {@code ManualClock}, and so before there is one. */
  private static volatile @Nullable Function<LongSupplier, @Nullable Advancer> lookUp;

  private ManualClockAccess() {}

  public static void install(Function<LongSupplier, @Nullable Advancer> advancerOf) {
    lookUp = advancerOf;
  }

  /** Returns null unless the clock is a {@code ManualClock}. */
  public static @Nullable Advancer advancerOf(LongSupplier clock) {
    Function<LongSupplier, @Nullable Advancer> installed = lookUp;
    return installed == null ? null : installed.apply(clock);
  }
}
