package dev.millrace.engine.kind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.FullStack;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class CallSitesTest {
  private static final int DEPTHS = 500;
  private static final int FRAMES_APART = 3;

  @Test
  void stackNeverOverflowsDuringAWalk() throws Exception {
    assertThat(new CallSites().find(System.nanoTime(), new StringBuilder())).isNotNull();
    FutureTask<List<Throwable>> sweep = new FutureTask<>(CallSitesTest::walkAtEveryDepth);
    new Thread(null, sweep, "deep", FullStack.SMALL_STACK_BYTES).start();

    assertThat(sweep.get())
        .isNotEmpty()
        .hasSizeLessThan(DEPTHS)
        .flatMap(overflow -> List.of(overflow.getStackTrace()))
        .map(StackTraceElement::getClassName)
        .filteredOn(StackWalker.class.getName()::equals)
        .isEmpty();
  }

  private static List<Throwable> walkAtEveryDepth() {
    List<Throwable> overflows = new ArrayList<>();
    for (int i = 0; i < DEPTHS; i++) {
      CallSites sites = new CallSites();
      StringBuilder path = new StringBuilder();
      Throwable thrown = FullStack.run(i * FRAMES_APART, () -> sites.find(System.nanoTime(), path));
      if (thrown != null) {
        overflows.add(thrown);
      }
    }
    return overflows;
  }
}
