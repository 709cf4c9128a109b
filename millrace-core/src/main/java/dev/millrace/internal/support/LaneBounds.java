package dev.millrace.internal.support;

/** The bounds on lanes, which both the settings' readers and the engine enforce. */
public final class LaneBounds {
  /** The most lanes that a pool may have. */
  public static final int MAX_LANES = 256;

  // In starts a second.
  public static final double MIN_RATE = 0.001;
  public static final double MAX_RATE = 1e9;

  private LaneBounds() {}
}
