package dev.millrace.engine.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.queue.ChannelTaskQueue;
import dev.millrace.engine.queue.QueueState;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.PoolCounters;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.PooledRegistry;
import dev.millrace.queue.WorkQueue;
import org.junit.jupiter.api.Test;

class SamplerTest {
  @Test
  void refusedTasksCountAsWaitingInOneSample() {
    RunState state = new RunState();
    PoolCounters counters = new PoolCounters();
    LiveConfig config = new LiveConfig(PoolOptions.forExecutor("orders").config);
    QueueState queue = new ChannelTaskQueue(new WorkQueue<>(1), null);
    Sampler sampler = new Sampler(config, state, queue, new PooledRegistry(state), counters);
    counters.count(Outcome.REJECTED);
    counters.count(Outcome.RAN_IN_CALLER);

    assertThat(sampler.sample(0).waiting()).isEqualTo(2);
    assertThat(sampler.sample(0).waiting()).isZero();
  }

  /** It would first run at a tick, perhaps on a full heap, and a failure would be permanent. */
  @Test
  void samplerHasNoStaticInitializer() {
    assertThat(new ClassFileImporter().importClass(Sampler.class).getStaticInitializer()).isEmpty();
  }
}
