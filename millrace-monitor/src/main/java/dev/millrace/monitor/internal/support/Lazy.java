package dev.millrace.monitor.internal.support;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value that is made at its first use, once. Others that want it wait for that. */
public final class Lazy<T> implements Supplier<T> {
  private final Supplier<T> maker;

  /** Guarded by this. */
  private @Nullable T value;

  public Lazy(Supplier<T> maker) {
    this.maker = maker;
  }

  @Override
  public synchronized T get() {
    if (value == null) {
      value = maker.get();
    }
    return value;
  }
}
