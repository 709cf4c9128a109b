package dev.millrace.scheduling;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The base of the tests that run against both the JDK's scheduler and ours. */
@ParameterizedClass
@EnumSource(Implementation.class)
abstract class Contract {
  @RegisterExtension final PoolExtension pools = new PoolExtension();
  @Parameter Implementation implementation;

  ScheduledThreadPoolExecutor scheduler(int core) {
    return pools.manage(implementation.create(core));
  }

  /** Keeps one of the scheduler's threads busy until the returned gate opens. */
  Gate occupy(ScheduledThreadPoolExecutor scheduler) {
    Gate gate = pools.gate();
    scheduler.execute(gate);
    gate.awaitArrivals(1);
    return gate;
  }

  static void assertTerminates(ScheduledThreadPoolExecutor scheduler) throws InterruptedException {
    assertThat(scheduler.awaitTermination(Await.PATIENCE.toSeconds(), SECONDS)).isTrue();
  }
}
