package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.sneak;
import static dev.millrace.reliability.Tasks.throwing;
import static dev.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.logging.LogRecord;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** A storm gives a few messages in full and a count of the rest. */
class BoundedLogTest extends PoolFixture {
  private static final int STORM = 5_000;
  private static final Pattern HELD_BACK = Pattern.compile("([\\d,]+) more");

  @EveryDoor
  void stormOfExecutedFailures(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    int storm = door == Door.BUILDER ? STORM : STORM / 10; // In the others, each starts a thread.

    numbers(storm).forEach(i -> pool.execute(throwing(boom)));

    finish(pool);
    assertShortLogAccountsFor(pool, storm);
  }

  @EveryDoor
  void stormOfUncollectedFailures(Door door) {
    MillraceExecutor pool = open(door.threads(2));

    numbers(STORM).forEach(i -> pool.submit(failing(boom)));

    finish(pool);
    assertShortLogAccountsFor(pool, STORM);
  }

  @Test
  void stormOfFailuresThatAreCollectedAfterwardsLogsNothing() throws Exception {
    MillraceExecutor pool;
    long start;
    do { // Again, if the machine was so slow that some failures were rightly logged first.
      pool = open(builder().threads(2));
      start = System.nanoTime();
      pool.invokeAll(Collections.nCopies(500, failing(boom))).forEach(Tasks::failureOf);
    } while (System.nanoTime() - start > Duration.ofSeconds(4).toNanos());

    finish(pool);
    assertThat(pools.log().messages(pool.name())).isEmpty();
  }

  @Test
  void stormOfListenerFailures() {
    MillraceExecutor pool = open(builder().threads(2).onFailure(failure -> sneak(new Error("x"))));

    numbers(STORM).forEach(i -> pool.submit(failing(boom)));

    finish(pool);
    assertShortLogAccountsFor(pool, 2 * STORM); // Each task's failure, and the listener's.
  }

  @Test
  void stormOfDropsIsSummedUpWhileThePoolRunsAndHidesNoOtherKindOfMessage() {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(0).whenFull(Overload.discard()));
    Gate gate = pools.gate();
    pool.execute(
        () -> {
          gate.run();
          throw boom;
        });
    gate.awaitArrivals(1);

    inParallel(2, () -> numbers(STORM).forEach(i -> pool.execute(NOTHING)));
    gate.open();

    untilAsserted(() -> assertShortLogAccountsFor(pool, 2 * STORM + 1));
    assertThat(pools.log().records(pool.name())).map(LogRecord::getThrown).contains(boom);
  }

  private void assertShortLogAccountsFor(MillraceExecutor pool, int events) {
    List<String> messages = pools.log().messages(pool.name());
    assertThat(messages).hasSizeBetween(2, 24);
    assertThat(messages.stream().mapToInt(BoundedLogTest::eventsIn).sum()).isEqualTo(events);
  }

  private static int eventsIn(String message) {
    Matcher heldBack = HELD_BACK.matcher(message);
    return heldBack.find() ? Integer.parseInt(heldBack.group(1).replace(",", "")) : 1;
  }
}
