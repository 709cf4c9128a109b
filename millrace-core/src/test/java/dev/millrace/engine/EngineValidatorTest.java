package dev.millrace.engine;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.testing.Internals;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EngineValidatorTest {
  private final MillraceExecutor pool = Pools.fixed(uniqueName(), 1);
  private final Engine engine = Internals.find(pool, Engine.class);

  @BeforeEach
  void terminate() {
    pool.shutdown();
    eventually(pool::isTerminated);
    EngineValidator.validate(pool);
  }

  @Test
  void findsAHoldThatWasNotReleased() {
    engine.guard.hold();

    assertThatThrownBy(() -> EngineValidator.validate(pool)).hasMessageContaining("every hold");
  }

  @Test
  void findsAWorkerThatLeftMarkedIdle() {
    engine.queue.markIdle();

    assertThatThrownBy(() -> EngineValidator.validate(pool)).hasMessageContaining("marked idle");
  }
}
