package dev.millrace.engine.task;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Pools;
import dev.millrace.testing.ForkedJvm;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The tests under real agents are in {@code interop}. */
class AgentSwitchTest {
  @ParameterizedTest
  @CsvSource({
    "-Dunrelated=true, false",
    "-Dmillrace.agent=true, true",
    "-DElasticApm.attached=true -Dmillrace.agent=false, false"
  })
  void propertyDecidesWhetherTasksAreRelayed(String flags, boolean relayed) throws Exception {
    assertThat(ForkedJvm.run(Program.class, List.of(flags.split(" "))).outputOfSuccess())
        .contains("relayed: " + relayed);
  }

  static final class Program {
    public static void main(String[] arguments) throws Exception {
      try (var pool = Pools.fixed("traced", 1)) {
        System.out.println(pool.submit(() -> "relayed: " + AgentContext.PRESENT).get());
      }
    }
  }
}
