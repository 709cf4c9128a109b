package dev.millrace.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.ForkedJvm;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A short run of what {@code ./soak} runs at length. */
@Timeout(180)
@Tag("slow")
class SoakTest {
  @Test
  void everyTaskIsAccountedForInASmallHeap() throws Exception {
    // In so short a run, the optimising compiler would only take a core away.
    List<String> flags = List.of("-Xmx64m", "-XX:TieredStopAtLevel=1");

    String output = ForkedJvm.run(Soak.class, flags, "500000", "1").outputOfSuccess();

    assertThat(output).contains("PASSED").doesNotContainPattern("(?m)^ +0 ");
  }

  @Test
  void badArgumentGetsTheUsage() throws Exception {
    ForkedJvm run = ForkedJvm.run(Soak.class, List.of(), "many");

    assertThat(run.exitCode()).isEqualTo(2);
    assertThat(run.output()).startsWith("Usage: soak [TASKS] [SEED]");
  }
}
