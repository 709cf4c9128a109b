package dev.millrace.bench.service;

import java.util.OptionalDouble;

/**
 * What became of a task, in seconds from the start of the run.
 *
 * @param started empty if it was refused, or was still waiting when the run was given up
 * @param ended empty if it had not returned by then
 */
record Outcome(
    double due,
    boolean secondClass,
    boolean refused,
    OptionalDouble started,
    OptionalDouble ended) {

  boolean endedWithin(double seconds) {
    return ended.isPresent() && ended.getAsDouble() - due <= seconds;
  }

  boolean endedDuring(Load.Interval interval) {
    return ended.isPresent() && interval.contains(ended.getAsDouble());
  }
}
