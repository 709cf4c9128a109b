package dev.millrace.bench.service;

import dev.millrace.bench.measure.Work;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.DoubleStream;

/**
 * Tasks of one kind, and when they are due.
 *
 * @param dueSeconds draws the times, counted from the start of a run
 * @param secondClass whether its tasks are of another Java class than those of the other flows
 */
record Flow(Function<SplittableRandom, DoubleStream> dueSeconds, Work work, boolean secondClass) {

  /** Poisson arrivals between two times in seconds. */
  static Flow poisson(double perSecond, double from, double to, Work work) {
    return new Flow(
        random ->
            DoubleStream.iterate(
                    from, due -> due < to, due -> due + random.nextExponential() / perSecond)
                .skip(1),
        work,
        false);
  }

  /** So many tasks, the first of them one period after the start. */
  static Flow periodic(int tasks, double periodSeconds, Work work) {
    return new Flow(
        random -> DoubleStream.iterate(periodSeconds, due -> due + periodSeconds).limit(tasks),
        work,
        false);
  }

  /** So many tasks, all due at the start. */
  static Flow burst(int tasks, Work work) {
    return periodic(tasks, 0, work);
  }

  Flow asSecondClass() {
    return new Flow(dueSeconds, work, true);
  }
}
