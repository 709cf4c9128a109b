package dev.millrace.internal.support;

import org.jspecify.annotations.Nullable;

/**
 * The name of a kind: its key among a pool's kinds, and what reports show for a task that a
 * framework has named. Not a record, whose {@code equals} must be linked on its first use.
 */
public final class KindName {
  private final String name;

  public KindName(String name) {
    this.name = name;
  }

  public String kindName() {
    return name;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof KindName that && name.equals(that.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}
