package dev.millrace.engine.report;

import java.util.concurrent.atomic.LongAdder;

/** Counts the tasks that do not end on a worker, and time-outs, late and missed runs. */
public final class PoolCounters implements Outcome.Counter {
  public final LongAdder queueTimeouts = new LongAdder();
  public final LongAdder runTimeouts = new LongAdder();
  public final LongAdder ranLate = new LongAdder();
  public final LongAdder missedRuns = new LongAdder();
  private final LongAdder[] outcomes = new LongAdder[Outcome.values().length];

  public PoolCounters() {
    for (int i = 0; i < outcomes.length; i++) {
      outcomes[i] = new LongAdder();
    }
  }

  @Override
  public void count(Outcome outcome) {
    outcomes[outcome.index()].increment();
  }

  public long total(Outcome outcome) {
    return outcomes[outcome.index()].sum();
  }
}
