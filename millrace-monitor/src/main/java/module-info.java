import org.jspecify.annotations.NullMarked;

/** Percentiles, history, alarms and a web console for Millrace's pools. */
@NullMarked
@SuppressWarnings("requires-automatic") // HdrHistogram has no module descriptor.
module dev.millrace.monitor {
  requires transitive dev.millrace;
  requires com.fasterxml.jackson.databind;
  requires java.logging;
  requires java.management;
  requires jdk.httpserver;
  requires static org.jspecify;

  // Requiring one automatic module resolves all of them, and so the uPlot WebJar too.
  requires HdrHistogram;

  exports dev.millrace.monitor;

  // Jackson reads their records by reflection.
  opens dev.millrace.monitor.internal.alarm to
      com.fasterxml.jackson.databind;
  opens dev.millrace.monitor.internal.console to
      com.fasterxml.jackson.databind;
  opens dev.millrace.monitor.internal.sampling to
      com.fasterxml.jackson.databind;
}
