package dev.millrace.task;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.ForkedJvm;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Even the JVM's first future gets its outcome without allocating. */
class FullHeapTest {
  @ParameterizedTest
  @ValueSource(strings = {"returns", "throws"})
  void taskThatFillsTheHeapCompletesItsFuture(String ending) throws Exception {
    ForkedJvm jvm = ForkedJvm.run(Filler.class, List.of("-Xmx8m", "-XX:+UseSerialGC"), ending);

    assertThat(jvm.outputOfSuccess()).contains("done true");
  }

  static final class Filler {
    private static Object[] chain;

    private Filler() {}

    public static void main(String[] arguments) {
      boolean returns = arguments[0].equals("returns");
      TaskFuture<Boolean> future = new TaskFuture<>(() -> fill(returns));
      future.run();
      chain = null;
      System.out.println("done " + future.isDone());
    }

    private static Boolean fill(boolean returns) {
      Boolean result = returns;
      for (int length = 1 << 16; ; length = Math.max(length / 2, 1)) {
        try {
          while (true) {
            Object[] link = new Object[length];
            link[0] = chain;
            chain = link;
          }
        } catch (OutOfMemoryError full) {
          if (length == 1 && returns) {
            return result;
          }
          if (length == 1) {
            throw full;
          }
        }
      }
    }
  }
}
