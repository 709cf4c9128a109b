package dev.millrace.bench.measure;

import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/**
 * What a benchmark reports when its result is not JMH's score. It runs once in each iteration and
 * fills in the fields that apply; JMH passes them on under their names.
 */
@State(Scope.Thread)
@AuxCounters(AuxCounters.Type.EVENTS)
public class Readings {
  public double medianMicros;
  public double p99Micros;
  public double cpuMicros;
  public double settlingCpuMicros;
  public double bytes;
  public double drainedBytes;
  public double perSecond;
}
