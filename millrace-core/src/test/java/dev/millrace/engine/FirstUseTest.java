package dev.millrace.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.sizing.MeterProbe;
import dev.millrace.testing.ForkedJvm;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.logging.Logger;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A first warning, measurement or event without heap or stack breaks none of the later ones. */
class FirstUseTest {
  private static String outputOf(String what, String shortage) throws Exception {
    List<String> flags =
        List.of("-Xmx24m", "-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0", "-Dmillrace.jmx=false");
    return ForkedJvm.run(Program.class, flags, what, shortage).outputOfSuccess();
  }

  @ParameterizedTest
  @ValueSource(strings = {"heap", "stack"})
  void warningIsWrittenLateAndLoggingStillWorks(String shortage) throws Exception {
    assertThat(outputOf("log", shortage))
        .contains("threw: false", "came first", "came later", "INFO: the application's own");
  }

  @Test
  void cpuMeterStillWorks() throws Exception {
    assertThat(outputOf("meter", "heap")).contains("computing: true");
  }

  @ParameterizedTest
  @ValueSource(strings = {"heap", "stack"})
  void eventsAreStillRecorded(String shortage) throws Exception {
    assertThat(outputOf("event", shortage)).contains("recorded: true");
  }

  static final class Program {
    private static Object[] ballast;
    private static boolean threw;
    private static int attempts;

    public static void main(String[] arguments) throws Exception {
      MillraceExecutor pool = Pools.fixed("short", 1);
      Field field = MillraceExecutor.class.getDeclaredField("engine");
      field.setAccessible(true);
      Engine engine = (Engine) field.get(pool);
      boolean heap = arguments[1].equals("heap");
      switch (arguments[0]) {
        case "log" -> log(engine, heap);
        case "meter" -> meter();
        default -> event(engine, heap);
      }
      pool.close();
    }

    private static void log(Engine engine, boolean heap) {
      Supplier<String> first = () -> "came first";
      Topic topic = Topic.FAILED;
      engine.log.flush(false);
      without(heap, () -> engine.log.warn(topic, first, null));
      System.out.println("threw: " + (heap && threw));
      engine.log.warn(Topic.STALL, "came later");
      Logger.getLogger("application").info("the application's own");
    }

    private static void meter() {
      MeterProbe meter = new MeterProbe();
      without(true, meter::readClocks);
      System.out.println("computing: " + meter.isCallerComputing());
    }

    private static void event(Engine engine, boolean heap) throws Exception {
      Path file = Files.createTempFile("millrace", ".jfr");
      try (Recording recording = new Recording()) {
        recording.start();
        without(heap, () -> engine.events.flight.stalled(1, 0));
        engine.events.flight.stalled(42, 0);
        recording.dump(file);
        System.out.println(
            "recorded: "
                + RecordingFile.readAllEvents(file).stream()
                    .anyMatch(
                        event ->
                            event.hasField("stalledFor") && event.getLong("stalledFor") == 42));
      } finally {
        Files.delete(file);
      }
    }

    /** Runs the action again and again, each time with a little more room. */
    private static void without(boolean heap, Runnable action) {
      if (!heap) {
        descend(action);
        return;
      }
      byte[][] reserve = new byte[24][8 << 10];
      for (int size = 1 << 16; size > 0; size /= 16) {
        try {
          while (true) {
            ballast = new Object[] {ballast, new byte[size]};
          }
        } catch (OutOfMemoryError full) {
          // Smaller pieces may still fit.
        }
      }
      for (int i = 0; i < reserve.length; i++) {
        attempt(action);
        reserve[i] = null;
      }
      ballast = null;
    }

    @SuppressWarnings("InfiniteRecursion") // It ends at the end of the stack.
    private static void descend(Runnable action) {
      try {
        descend(action);
      } catch (StackOverflowError end) {
        // The attempts begin here.
      }
      if (attempts++ < 2_000 && attempts % 4 == 0) {
        attempt(action);
      }
    }

    private static void attempt(Runnable action) {
      try {
        action.run();
      } catch (Throwable failure) {
        threw = true;
      }
    }
  }
}
