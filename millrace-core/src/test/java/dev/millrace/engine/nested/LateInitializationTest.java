package dev.millrace.engine.nested;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.testing.ForkedJvm;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A static initializer that fails on a full heap or stack leaves its class broken for good. */
class LateInitializationTest {
  private static final String MARK = "first parent has ended";

  @Test
  void waitsAndOverloadsRunNoInitializerAfterTheFirstParent() throws Exception {
    String log = ForkedJvm.run(Program.class, List.of("-Xlog:class+init")).outputOfSuccess();

    assertThat(log.substring(log.indexOf(MARK)).lines())
        .filteredOn(
            line -> line.matches(".*Initializing 'dev/millrace/engine/(nested|admission).*"))
        .isNotEmpty()
        .allMatch(line -> line.contains("no method"));
  }

  static final class Program {
    public static void main(String[] arguments) throws Exception {
      try (MillraceExecutor pool =
          MillraceExecutor.builder("late")
              .autoSize(1, 1)
              .queueCapacity(1)
              .whenFull(Overload.block())
              .build()) {
        Runnable nothing = () -> {};
        pool.submit(() -> pool.submit(nothing)).get().get();
        System.out.println(MARK);
        pool.submit(() -> CompletableFuture.runAsync(nothing, pool).join()).get();
        pool.submit(() -> List.of(nothing, nothing).forEach(pool::execute)).get();
      }
    }
  }
}
