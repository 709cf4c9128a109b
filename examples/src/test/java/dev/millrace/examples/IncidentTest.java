package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class IncidentTest {
  @Test
  @Timeout(60)
  void namesTheKindThatIsHeldBackAndItsSubmitter() throws InterruptedException {
    var output = new ByteArrayOutputStream();

    Incident.run(new PrintStream(output, true, UTF_8), 1, 4, 1);

    String text = output.toString(UTF_8);
    assertThat(text)
        .containsSubsequence("is well", "is sick", "Shop.bill: ", " queued", "recovered", " 6 s")
        .contains("at dev.millrace.examples.Shop.bill(Shop.java:")
        .doesNotContain("Shop.browse");
    assertThat(text.lines()).allSatisfy(line -> assertThat(line).hasSizeLessThanOrEqualTo(90));
  }
}
