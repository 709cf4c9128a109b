package dev.millrace.bench.tomcat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.millrace.bench.measure.Wrk;
import dev.millrace.bench.measure.Wrk.Reading;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadingsTest {
  @Test
  void readingIsInRequestsASecondAndMilliseconds() throws IOException {
    assertThat(Wrk.parse("Running\nrequests=500 micros=2000000 p99=1500 errors=0\n"))
        .isEqualTo(new Reading(250, 1.5));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "requests=500 micros=2000000 p99=1500 errors=3",
        "requests=0 micros=2000000 p99=0 errors=0",
        "unable to connect"
      })
  void runWithFailedRequestsGivesNoReading(String output) {
    assertThatIOException().isThrownBy(() -> Wrk.parse(output)).withMessageContaining(output);
  }

  @Test
  void moreRequestsMeetTheTargetAndMoreLatencyMissesIt() {
    Rounds rounds = new Rounds();
    rounds.add(new Reading(100, 1), new Reading(100, 1));
    rounds.add(new Reading(400, 4), new Reading(100, 1));

    assertThat(rounds.rows("H").lines())
        .containsExactly(
            "| H | requests/s | 200 | 100 | 2.000× | 1.00 to 4.00 | ≥ 1: met |",
            "| H | p99, ms | 2.00 | 1.00 | 2.000× | 1.00 to 4.00 | ≤ 1: **missed** |");
  }
}
