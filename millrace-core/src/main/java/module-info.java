import org.jspecify.annotations.NullMarked;

/** Thread pools and schedulers that replace the JDK's and lose nothing in silence. */
@NullMarked
module dev.millrace {
  // Not transitive, or every modular user would need JSpecify to compile. The price is that a
  // public type with a nullness annotation suppresses the "exports" lint; ArchitectureTest checks
  // what that lint would.
  requires static org.jspecify;

  // Used if the runtime has them: for the CPU time of threads and an MXBean for each pool, for
  // flight recorder events, and to tell whether log handlers are closed at exit.
  requires static java.management;
  requires static jdk.jfr;
  requires static java.logging;

  exports dev.millrace;
  exports dev.millrace.policy;
  exports dev.millrace.queue;
  exports dev.millrace.settings;
  exports dev.millrace.spi;
  exports dev.millrace.stats;
  exports dev.millrace.task;
  exports dev.millrace.time;
}
