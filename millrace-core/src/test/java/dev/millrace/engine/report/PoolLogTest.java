package dev.millrace.engine.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.helper.StandaloneHelpers;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.testing.LogCapture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PoolLogTest {
  @RegisterExtension final StandaloneHelpers parts = new StandaloneHelpers();

  private final LogCapture written = LogCapture.open();
  private final PoolTraits traits =
      new PoolTraits(parts.name, PoolTraits.QueueKind.WORK_QUEUE, true, false);
  private final PoolLog log = new PoolLog(traits, parts.maintenance);

  @AfterEach
  void stopCapturing() {
    written.close();
  }

  @Test
  void fiveOfATopicAreShownAndTheRestAreCountedOnce() {
    for (int i = 0; i < 8; i++) {
      log.warn(Topic.FAILED, "failed.");
    }
    log.warn(Topic.STALL, "stalled.");
    log.flush(false);

    assertThat(written.messages(parts.name)).hasSize(6).last().asString().endsWith("stalled.");
    assertThat(log.hasUnwritten()).isTrue();

    log.flush(true);
    log.flush(true);

    assertThat(written.messages(parts.name)).hasSize(7).last().asString().contains(": 3 more");
    assertThat(log.hasUnwritten()).isFalse();
  }

  @Test
  void warningThatRunsOutOfMemoryIsWrittenByTheNextFlush() {
    AtomicInteger attempts = new AtomicInteger();
    log.warn(
        Topic.FAILED,
        () -> {
          if (attempts.incrementAndGet() == 1) {
            throw new OutOfMemoryError();
          }
          return "failed.";
        },
        null);
    assertThat(log.isFlushDue()).isTrue();

    log.flush(false);

    assertThat(written.messages(parts.name)).containsExactly(traits.label() + " failed.");
    assertThat(log.hasUnwritten()).isFalse();
  }
}
