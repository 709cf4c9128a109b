package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.throwing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Gate;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor.AbortPolicy;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever a task says about itself, its log message is one line of bounded length. */
class LogLineTest extends PoolFixture {
  static Stream<Named<Supplier<String>>> descriptions() {
    return Stream.of(
        named("line breaks", () -> "order\nSEVERE: forged\r\nentry"),
        named("other separators", () -> "a" + (char) 0x2028 + (char) 0x2029 + (char) 0x85 + "b"),
        named("terminal escapes", () -> "\033[2J\b\0"),
        named("format specifiers", () -> "{0} {oops %s %n '"),
        named("a megabyte", () -> "x".repeat(1 << 20)),
        named("null", () -> null),
        named(
            "an error",
            () -> {
              throw new StackOverflowError("toString\nrecurses");
            }));
  }

  @ParameterizedTest
  @MethodSource("descriptions")
  void failedTaskIsLoggedOnOneLine(Supplier<String> description) {
    MillraceExecutor pool = open(builder().threads(1));
    Runnable task = new Described(throwing(new Error("cause\nSEVERE: forged")), description);

    pool.execute(task);
    pool.submit(task);

    finish(pool);
    assertOneLineEach(pool, 2);
  }

  @ParameterizedTest
  @MethodSource("descriptions")
  void timedOutTaskIsLoggedOnOneLine(Supplier<String> description) {
    MillraceExecutor pool = open(builder().threads(1).runTimeout(SOON));

    pool.execute(new Described(pools.gate(), description));

    finish(pool);
    assertOneLineEach(pool, 1);
  }

  @ParameterizedTest
  @MethodSource("descriptions")
  void droppedOrRefusedTaskIsDescribedOnOneLine(Supplier<String> description) {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(0).whenFull(Overload.discard()));
    Gate gate = occupy(pool);
    Runnable task = new Described(NOTHING, description);

    pool.execute(task);
    pool.setRejectedExecutionHandler(new AbortPolicy());

    assertThatThrownBy(() -> pool.execute(task))
        .isInstanceOf(RejectedExecutionException.class)
        .satisfies(refusal -> assertOneLine(refusal.getMessage()));
    gate.open();
    finish(pool);
    assertOneLineEach(pool, 1);
  }

  @Test
  void poolNameCannotBreakALine() {
    assertThatThrownBy(() -> MillraceExecutor.builder("orders\nSEVERE: forged"))
        .isInstanceOf(IllegalArgumentException.class)
        .satisfies(refusal -> assertOneLine(refusal.getMessage()));
  }

  private void assertOneLineEach(MillraceExecutor pool, int count) {
    assertThat(pools.log().messages(pool.name()))
        .hasSize(count)
        .allSatisfy(LogLineTest::assertOneLine);
  }

  private static void assertOneLine(String message) {
    assertThat(message.length()).isLessThan(2_000);
    assertThat(message).doesNotContainPattern("[\\p{Cc}\\p{Zl}\\p{Zp}]");
  }

  private record Described(Runnable body, Supplier<String> description) implements Runnable {
    @Override
    public void run() {
      body.run();
    }

    @Override
    public String toString() {
      return description.get();
    }
  }
}
