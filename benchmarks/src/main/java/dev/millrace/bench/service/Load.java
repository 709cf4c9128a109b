package dev.millrace.bench.service;

import java.util.List;
import java.util.function.Supplier;

/**
 * What a service asks of its pool, and what the pool must achieve.
 *
 * @param flows makes the tasks of one run, with whatever they share
 * @param scored which tasks count, by when they are due; a run lasts at least until its end
 */
record Load(
    String key,
    String title,
    Cpus cpus,
    Supplier<List<Flow>> flows,
    Interval scored,
    Target target) {

  /** What keeps the CPUs busy. Only with {@link #IDLE} may runs be side by side. */
  enum Cpus {
    /** Nothing: the tasks only wait. */
    IDLE,
    /** The load's own tasks. */
    BUSY,
    /** A backlog of computations in the same pool, which ends as the load begins. */
    BUSY_BEFORE,
    /** The load's own tasks, and as many other processes as there are CPUs. */
    CONTENDED
  }

  /** Seconds of a run, including the first bound and excluding the second. */
  record Interval(double from, double to) {
    boolean contains(double seconds) {
      return seconds >= from && seconds < to;
    }
  }
}
