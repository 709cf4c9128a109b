package dev.millrace.bench.report;

/** A quantity that a benchmark measures. */
public enum Figure {
  TASK_RATE("", "throughput", "thousand tasks/s", 1e-3),
  WORKER_RATE("", "throughput", "tasks/s per worker", 1),
  START_MEDIAN("medianMicros", "median start latency", "µs", 1),
  START_P99("p99Micros", "p99 start latency", "µs", 1),
  TASK_CPU("cpuMicros", "CPU per task", "µs", 1),
  ALLOCATION("bytes", "allocation per execute", "bytes", 1),
  NEW_POOL("bytes", "heap held when new", "KB", 1e-3),
  DRAINED_POOL("drainedBytes", "heap held after a burst", "KB", 1e-3),
  SETTLING_CPU("settlingCpuMicros", "CPU in the first 5 s", "µs", 1),
  IDLE_CPU("cpuMicros", "CPU in the second after those", "µs", 1),
  CHURN_RATE("", "throughput", "thousand pairs/s", 1e-3),
  DRAIN_RATE("perSecond", "drain rate", "thousand timers/s", 1e-3),
  DRAIN_CPU("cpuMicros", "CPU to run them all", "ms", 1e-3),
  LATENESS_MEDIAN("medianMicros", "median lateness", "µs", 1),
  LATENESS_P99("p99Micros", "p99 lateness", "µs", 1),
  TIMER_BYTES("bytes", "heap per timer", "bytes", 1);

  private final String reading;
  private final String title;
  private final String unit;
  private final double scale;

  Figure(String reading, String title, String unit, double scale) {
    this.reading = reading;
    this.title = title;
    this.unit = unit;
    this.scale = scale;
  }

  /** Returns whether this is JMH's own score, and not one of the readings. */
  public boolean isScore() {
    return reading.isEmpty();
  }

  /** Returns the name of the field of {@code Readings} that holds a figure other than the score. */
  public String reading() {
    return reading;
  }

  /** Converts what JMH reported to this figure's unit. */
  public double toUnit(double reported) {
    return reported * scale;
  }

  boolean higherIsBetter() {
    return isScore() || this == DRAIN_RATE;
  }

  String title() {
    return title;
  }

  String unit() {
    return unit;
  }
}
