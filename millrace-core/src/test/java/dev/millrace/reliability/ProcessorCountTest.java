package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.testing.ForkedJvm;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pools are sane whatever number of processors the JVM believes that it has. */
class ProcessorCountTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 256})
  void sizesAreSaneThreadsStartLazilyAndEveryTaskRuns(int cpus) throws Exception {
    List<String> flags = List.of("-XX:ActiveProcessorCount=" + cpus, "-XX:+UseSerialGC");

    String output = ForkedJvm.run(Survey.class, flags).outputOfSuccess();

    String row = "max %d, at first 0, after one task 1, ran 2001";
    assertThat(output.lines())
        .containsSubsequence(
            Stream.of(cpus + 1, 256, 256, 2, 2).map(row::formatted).toArray(String[]::new));
  }

  static final class Survey {
    public static void main(String[] arguments) throws Exception {
      for (MillraceExecutor pool :
          List.of(
              Pools.forCpu("cpu"),
              Pools.forIo("io"),
              MillraceExecutor.builder("default").build(),
              Pools.cached("cached", 2),
              Door.CONSTRUCTOR.threads(2).build())) {
        int atFirst = pool.getPoolSize();
        int afterOne;
        try (pool) {
          pool.submit(NOTHING).get();
          afterOne = pool.getPoolSize();
          for (int i = 0; i < 1_000; i++) {
            pool.execute(NOTHING);
            pool.submit(NOTHING).get();
          }
        }
        System.out.printf(
            "max %d, at first %d, after one task %d, ran %d%n",
            pool.getMaximumPoolSize(), atFirst, afterOne, pool.stats().succeeded());
      }
    }
  }
}
