package dev.millrace.examples;

import static dev.millrace.examples.Recipes.quotes;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.examples.Recipes.Event;
import dev.millrace.time.ManualClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Checks each claim of docs/recipes.md on the code that is printed there. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RecipesTest {
  @TempDir Path dir;

  // doc:start
  @Test
  void slowSupplierIsGivenUpAfterTwoSeconds() {
    ManualClock clock = new ManualClock();
    Callable<String> slow =
        () -> {
          clock.sleep(Duration.ofMinutes(1)); // Takes no real time.
          return "39.00";
        };
    try (MillraceExecutor pool = MillraceExecutor.builder("test").clock(clock).build()) {
      CompletableFuture<List<String>> answer =
          pool.supply(() -> quotes(pool, List.of(slow, () -> "42.00")));

      clock.advance(Duration.ofMillis(1_999));
      assertFalse(answer.isDone());
      clock.advance(Duration.ofMillis(1));
      assertEquals(List.of("no quote", "42.00"), answer.getNow(null));
    }
  }

  // doc:end

  @Test
  void fanOutInterruptsLateCallsAndSurvivesFailedOnes() {
    ManualClock clock = new ManualClock();
    AtomicInteger interrupted = new AtomicInteger();
    Callable<String> slow =
        () -> {
          try {
            clock.sleep(Duration.ofMinutes(1));
          } catch (InterruptedException e) {
            interrupted.incrementAndGet();
          }
          return "late";
        };
    Callable<String> broken =
        () -> {
          throw new IOException("refused");
        };
    try (MillraceExecutor pool = MillraceExecutor.builder("test").threads(4).clock(clock).build()) {
      var answer = pool.supply(() -> quotes(pool, List.of(slow, broken, slow, () -> "42.00")));

      clock.advance(Duration.ofSeconds(2));

      assertThat(answer).isCompletedWithValue(List.of("no quote", "no quote", "no quote", "42.00"));
      assertThat(interrupted).hasValue(2);
    }
  }

  @Test
  void fanOutFromThePoolsOnlyThreadDoesNotDeadlock() {
    try (MillraceExecutor pool =
        MillraceExecutor.builder("test").threads(1).clock(new ManualClock()).build()) {
      assertThat(pool.supply(() -> quotes(pool, List.of(() -> "a", () -> "b"))).join())
          .containsExactly("a", "b");
    }
  }

  @Test
  void batchKeepsTheOrderOfTheLinesThoughTheFirstEndsAfterTheSecond() throws IOException {
    List<String> lines = numbers(2_000);
    Semaphore secondEnded = new Semaphore(0);

    Recipes.convert(
        Files.write(dir.resolve("in"), lines),
        dir.resolve("out"),
        line -> {
          if (line.equals("0")) {
            secondEnded.acquireUninterruptibly();
          } else if (line.equals("1")) {
            secondEnded.release();
          }
          return "#" + line;
        });

    assertThat(Files.readAllLines(dir.resolve("out")))
        .isEqualTo(lines.stream().map(line -> "#" + line).toList());
  }

  @Test
  void batchStopsAtABadLineAndNamesIt() throws IOException {
    List<String> lines = new ArrayList<>(List.of("1", "two"));
    lines.addAll(numbers(100_000));
    Path in = Files.write(dir.resolve("in"), lines);
    AtomicInteger started = new AtomicInteger();

    assertThatThrownBy(
            () ->
                Recipes.convert(
                    in,
                    dir.resolve("out"),
                    line -> started.incrementAndGet() + ": " + Integer.parseInt(line)))
        .isInstanceOf(CompletionException.class)
        .hasMessageContaining("two")
        .hasCauseInstanceOf(NumberFormatException.class);
    assertThat(started).hasValueLessThan(100_000);
    assertThat(Files.readAllLines(dir.resolve("out"))).hasSizeLessThan(2);
  }

  @Test
  void consumerKeepsEachAccountsOrderWithMoreEventsThanTheQueueHolds() {
    List<Event> events = IntStream.range(0, 5_000).mapToObj(i -> new Event(i % 7, i)).toList();
    Queue<Event> handled = new ConcurrentLinkedQueue<>();

    Recipes.consume(events, handled::add);

    assertThat(handled.stream().collect(groupingBy(Event::account)))
        .isEqualTo(events.stream().collect(groupingBy(Event::account)));
  }

  @Test
  void consumerGoesOnBesideAStuckAccountAndAfterAFailure() {
    Event stuck = new Event(1, 1);
    Event behindStuck = new Event(1, 2);
    Event bad = new Event(2, 1);
    Event behindBad = new Event(2, 2);
    Semaphore otherAccountEnded = new Semaphore(0);
    Queue<Event> handled = new ConcurrentLinkedQueue<>();

    Recipes.consume(
        List.of(stuck, behindStuck, bad, behindBad),
        event -> {
          if (event.equals(bad)) {
            throw new IllegalStateException("Thrown by the test");
          }
          if (event.equals(stuck)) {
            otherAccountEnded.acquireUninterruptibly();
          }
          handled.add(event);
          if (event.equals(behindBad)) {
            otherAccountEnded.release();
          }
        });

    assertThat(handled).containsExactly(behindBad, stuck, behindStuck);
  }

  @Test
  void partnerGetsACallEveryTwentyMilliseconds() {
    ManualClock clock = new ManualClock();
    Queue<Long> millis = new ConcurrentLinkedQueue<>();
    try (MillraceExecutor pool = MillraceExecutor.builder("test").clock(clock).build()) {
      Lane partner = Recipes.partnerLane(pool);
      for (int i = 0; i < 4; i++) {
        partner.execute(() -> millis.add(Duration.ofNanos(clock.nanoTime()).toMillis()));
      }

      clock.advance(Duration.ofSeconds(1));

      assertThat(millis).containsExactly(0L, 20L, 40L, 60L);
    }
  }

  @Test
  void stuckPartnerHoldsTenThreadsAndTwoHundredCallsWhileOtherWorkGoesOn() throws Exception {
    CountDownLatch tenStarted = new CountDownLatch(10);
    Semaphore answers = new Semaphore(0);
    Runnable call =
        () -> {
          tenStarted.countDown();
          answers.acquireUninterruptibly();
        };
    try (MillraceExecutor pool = MillraceExecutor.builder("test").threads(11).build()) {
      Lane partner = Recipes.partnerLane(pool);
      try {
        Collections.nCopies(20, call).forEach(partner::execute);
        tenStarted.await();
        Collections.nCopies(190, call).forEach(partner::execute);

        assertThatThrownBy(() -> partner.execute(call))
            .isInstanceOf(RejectedExecutionException.class);
        // Lasts three of the rate's intervals, in which an eleventh call could have started.
        assertThatThrownBy(() -> pool.awaitIdle(Duration.ofMillis(60)))
            .isInstanceOf(TimeoutException.class);
        assertThat(partner.stats().running()).isEqualTo(10);
        assertThat(partner.stats().queued()).isEqualTo(200);
        assertThat(pool.supply(() -> "other work").get()).isEqualTo("other work");
      } finally {
        partner.shutdownNow();
        answers.release(210);
      }
    }
  }

  @Test
  void overloadIsRefusedLongBeforeTheQueueIsFullAndNoAcceptedRequestIsLost() throws Exception {
    CountDownLatch databaseAnswers = new CountDownLatch(1);
    Callable<String> request =
        () -> {
          databaseAnswers.await();
          return "200 OK";
        };
    List<CompletableFuture<String>> accepted = new ArrayList<>();
    try (MillraceExecutor pool = Recipes.requestPool()) {
      try {
        // Each caller waits 5 ms for its answer, and then the next one comes.
        CompletableFuture<String> answer = Recipes.handle(pool, request);
        while (answer.copy().completeOnTimeout("none", 5, MILLISECONDS).get().equals("none")) {
          accepted.add(answer);
          answer = Recipes.handle(pool, request);
        }
        assertThat(answer).isCompletedWithValue("503 Service Unavailable");
        assertThat(accepted).hasSizeBetween(11, 1_000);
      } finally {
        databaseAnswers.countDown();
      }
      pool.awaitIdle(Duration.ofSeconds(30));

      assertThat(accepted).allSatisfy(answer -> assertThat(answer).isCompletedWithValue("200 OK"));
      assertThat(Recipes.handle(pool, request).get()).isEqualTo("200 OK");
    }
  }

  @Test
  void stopLetsQueuedTasksFinishWithinTheGrace() {
    AtomicInteger ran = new AtomicInteger();
    List<Runnable> saved = new ArrayList<>();
    MillraceExecutor pool = MillraceExecutor.builder("test").threads(1).build();
    Collections.<Runnable>nCopies(100, ran::incrementAndGet).forEach(pool::execute);

    assertThat(Recipes.stop(pool, Duration.ofSeconds(30), saved::add)).isTrue();

    assertThat(ran).hasValue(100);
    assertThat(saved).isEmpty();
    assertThatThrownBy(() -> pool.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void stopInterruptsAfterTheGraceAndHandsBackWhatNeverStarted() throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    Runnable mail = () -> {};
    List<Runnable> saved = new ArrayList<>();
    try (MillraceExecutor pool = MillraceExecutor.builder("test").threads(1).build()) {
      Future<?> stuck =
          pool.submit(
              () -> {
                started.countDown();
                new CountDownLatch(1).await();
                return "never";
              });
      started.await();
      pool.execute(mail);
      CompletableFuture<String> queued = pool.supply(() -> "never");
      Future<?> submitted = pool.submit(mail);

      Recipes.stop(pool, Duration.ofMillis(1), saved::add);

      assertThat(saved).hasSize(3).first().isSameAs(mail);
      assertThat(queued).isCancelled();
      assertThat(saved.get(2)).isSameAs(submitted);
      assertThat(submitted.isCancelled()).isTrue();
      assertThatThrownBy(stuck::get).hasCauseInstanceOf(InterruptedException.class);
    }
  }

  private static List<String> numbers(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }
}
