package dev.millrace.internal.sizing;

/** The sum of some {@link Sample}s, and the figures that follow from it. */
public record Window(
    double seconds,
    long completed,
    long failed,
    double cpuSeconds,
    double busySeconds,
    double computingSeconds,
    double backloggedSeconds) {

  /** Workers that use this share of the CPUs or more are limited by them. */
  public static final double CPU_BUSY = 0.75;

  /** Returns the sum of no samples. A constant would need a static initializer. */
  public static Window empty() {
    return new Window(0, 0, 0, 0, 0, 0, 0);
  }

  /** Returns this window and a sample. */
  public Window plus(Sample sample) {
    double time = sample.seconds();
    return plus(
        new Window(
            time,
            sample.completed(),
            sample.failed(),
            sample.cpuSeconds(),
            sample.busy() * time,
            sample.computing().count() * time,
            sample.isBacklogged() ? time : 0));
  }

  /** Returns this window and another. */
  public Window plus(Window other) {
    return new Window(
        seconds + other.seconds,
        completed + other.completed,
        failed + other.failed,
        cpuSeconds + other.cpuSeconds,
        busySeconds + other.busySeconds,
        computingSeconds + other.computingSeconds,
        backloggedSeconds + other.backloggedSeconds);
  }

  /** Returns the completions a second. */
  public double throughput() {
    return perSecond((double) completed);
  }

  double successRate() {
    return perSecond((double) (completed - failed));
  }

  /** Returns the mean number of busy workers. */
  public double busy() {
    return perSecond(busySeconds);
  }

  /** Returns the mean number of workers that had a CPU or wanted one. */
  public double computing() {
    return Math.max(perSecond(computingSeconds), cpusUsed());
  }

  /** Returns how long a task takes, by Little's law. */
  public double taskSeconds() {
    return busySeconds / (double) Math.max(completed, 1);
  }

  /** Returns how many CPUs the workers kept busy. */
  public double cpusUsed() {
    return perSecond(Math.min(cpuSeconds, busySeconds));
  }

  /** Returns the share of the tasks that failed. */
  public double failedShare() {
    return (double) failed / (double) Math.max(completed, 1);
  }

  /** Returns the share of the time in which work waited for a thread. */
  public double backloggedShare() {
    return perSecond(backloggedSeconds);
  }

  /** Returns whether work waited for a thread most of the time. */
  public boolean isBacklogged() {
    return backloggedShare() > 0.5;
  }

  /** Returns whether the workers used so much of the CPUs that those are the limit. */
  public boolean isCpuBusy(int cpus) {
    return cpusUsed() >= CPU_BUSY * cpus;
  }

  /** Returns whether the throughput is within a sixth of the other's. */
  boolean resembles(Window other) {
    return Math.abs(throughput() - other.throughput()) < other.throughput() / 6;
  }

  private double perSecond(double amount) {
    return seconds == 0 ? 0 : amount / seconds;
  }
}
