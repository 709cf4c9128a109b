package dev.millrace.engine.config;

/** The {@link PoolConfig} that is in force. It is written under this object's monitor. */
public final class LiveConfig {
  public final PoolTraits traits;
  private volatile PoolConfig current;

  public LiveConfig(PoolConfig initial) {
    this.traits = initial.traits;
    this.current = initial;
  }

  public PoolConfig get() {
    return current;
  }

  /** Returns whether nothing has changed since the caller read a config. */
  public boolean isCurrent(PoolConfig seen) {
    return current == seen;
  }

  /** Puts settings and their self-sizing limit into force, and returns the old config. */
  public synchronized PoolConfig replace(PoolConfig settings, int autoLimit) {
    PoolConfig old = current;
    PoolConfig.Builder next = settings.toBuilder();
    next.autoLimit = autoLimit;
    next.generation = old.generation;
    current = next.build();
    return old;
  }

  /** Sets the self-sizing limit, and returns the old config. */
  public synchronized PoolConfig setAutoLimit(int autoLimit) {
    return replace(current, autoLimit);
  }

  public synchronized void nextGeneration() {
    current = current.with(next -> next.generation++);
  }
}
