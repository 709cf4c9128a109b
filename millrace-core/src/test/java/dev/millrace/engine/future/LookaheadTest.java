package dev.millrace.engine.future;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.worker.Parts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A long run of tiny items must not let slower ones, whose results may be large, pile up. */
class LookaheadTest {
  private static final long MILLISECOND = Duration.ofMillis(1).toNanos();

  private final List<Integer> items = IntStream.range(0, 1_000).boxed().toList();
  private final Feed<Integer> feed =
      new TimeSlicedFeed<>(
          Parts.config(1), null, new Source<>("map", items.iterator()), 1_000, new Results<>());

  @Test
  void paceOfTheConsumerCountsOnlyAsFarAsTheThreadsCanKeepIt() {
    Lookahead lookahead = new Lookahead(0);

    lookahead.update(10_000, MILLISECOND, 0);
    assertThat(lookahead.whileTaking(2, 8)).isGreaterThan(100);

    lookahead.update(20_000, 2 * MILLISECOND, MILLISECOND);
    assertThat(lookahead.whileTaking(2, 8)).isEqualTo(8);
  }

  @Test
  void taskStopsAtALimitThatHasFallenBelowTheItemsRead() {
    List<Integer> ran = new ArrayList<>();
    run(feed.next(1_000, true, () -> false), ran::add, true);
    Feed.Portion<Integer> queued = feed.next(1_000, true, () -> false);

    assertThat(feed.next(2, false, () -> false)).isNull();
    run(queued, ran::add, false);

    assertThat(ran).containsExactly(0, 1);
  }

  @Test
  void taskReportsHowLongItsItemsTook() {
    Consumer<Integer> slow =
        item -> {
          for (long start = System.nanoTime(); System.nanoTime() - start < MILLISECOND; ) {
            LockSupport.parkNanos(MILLISECOND);
          }
        };

    run(feed.next(1_000, true, () -> false), slow, false);

    assertThat(feed.nanosPerItem()).isGreaterThanOrEqualTo(MILLISECOND);
  }

  private static void run(Feed.Portion<Integer> portion, Consumer<Integer> action, boolean once) {
    portion.run(
        new Feed.Runner<>() {
          @Override
          public void runItem(Integer item, Results.Page page, int position) {
            action.accept(item);
          }

          @Override
          public boolean mustStop() {
            return once;
          }
        });
  }
}
