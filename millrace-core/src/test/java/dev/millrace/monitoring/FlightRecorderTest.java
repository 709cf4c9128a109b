package dev.millrace.monitoring;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class FlightRecorderTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  /** The recorder's threads last for ever, and must not be taken for a test's. */
  @BeforeAll
  static void startRecorder() {
    try (Recording first = new Recording()) {
      first.start();
    }
  }

  @Test
  void recordsRejectionsFailuresResizesAndStalls(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("pool.jfr");
    MillraceExecutor pool =
        pools.manage(MillraceExecutor.builder(uniqueName()).threads(1).queueCapacity(1).build());
    try (Recording recording = new Recording()) {
      recording.start();
      Gate gate = pools.gate();
      pool.execute(gate);
      gate.awaitArrivals(1);
      pool.submit(() -> Integer.parseInt("none"));
      assertThatThrownBy(() -> pool.execute(gate)).isInstanceOf(RejectedExecutionException.class);
      pools.log().await(pool.name(), "stalled");
      pool.retune("a test", Map.of("threads", "3"));
      gate.open();
      pool.close();
      recording.dump(file);
    }

    Map<String, RecordedEvent> events = new HashMap<>();
    for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
      if (event.hasField("pool") && pool.name().equals(event.getString("pool"))) {
        assertThat(events.put(event.getEventType().getName(), event)).isNull();
      }
    }
    assertThat(events).hasSize(4);
    assertThat(events.get("dev.millrace.Rejection").getString("outcome")).isEqualTo("rejected");
    assertThat(events.get("dev.millrace.Failure").getString("cause"))
        .contains("NumberFormatException");
    assertThat(events.get("dev.millrace.Resize").getInt("maxThreads")).isEqualTo(3);
    assertThat(events.get("dev.millrace.Resize").getString("source")).isEqualTo("a test");
    assertThat(events.get("dev.millrace.Stall").getDuration("stalledFor"))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(5));
    assertThat(events.get("dev.millrace.Stall").getInt("queued")).isEqualTo(1);
  }
}
