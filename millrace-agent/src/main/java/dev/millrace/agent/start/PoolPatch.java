package dev.millrace.agent.start;

import dev.millrace.agent.hooks.MillracePoolHooks;
import dev.millrace.agent.probe.ProbeHooks;
import dev.millrace.agent.probe.Probes;
import dev.millrace.agent.probe.Rehearsal;
import dev.millrace.agent.weave.JdkClasses;
import dev.millrace.agent.weave.PoolAdvice;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Patches the JDK's pools. The class cannot be linked until {@link MillracePoolHooks} is defined.
 */
final class PoolPatch {
  private PoolPatch() {}

  /** If it throws, the JDK's pools are as they were. */
  static void install(JdkClasses jdk, ThreadFactory threads) throws Exception {
    Probes probes = new Probes();
    MillracePoolHooks.installed = new ProbeHooks(probes);
    jdk.redefine(PoolAdvice.patchedPools());
    try {
      Rehearsal.run(probes, threads);
      probes.startTicks(threads);
    } catch (Throwable failure) {
      jdk.redefine(
          JdkClasses.original(ThreadPoolExecutor.class),
          JdkClasses.original(ScheduledThreadPoolExecutor.class));
      throw failure;
    }
  }
}
