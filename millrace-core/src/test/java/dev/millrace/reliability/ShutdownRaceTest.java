package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.tryExecute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardOldestPolicy;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A task that races with a shutdown has exactly one outcome, and that outcome is counted. */
class ShutdownRaceTest extends PoolFixture {
  private static final int ROUNDS = 25;

  static Stream<Arguments> policies() {
    return everyDoorWith(Overload.reject(), Overload.block(), Overload.callerRuns());
  }

  static Stream<Arguments> droppingPolicies() {
    return everyDoorWith(
        Overload.discard(),
        Overload.discardOldest(),
        named("DiscardOldestPolicy", new DiscardOldestPolicy()),
        named("CallerRunsPolicy", new CallerRunsPolicy()));
  }

  @ParameterizedTest
  @MethodSource("policies")
  void eachTaskRunsOrIsRefusedOrIsReturned(Door door, Overload policy) {
    for (int round = 0; round < ROUNDS; round++) {
      MillraceExecutor pool = open(door.threads(round % 3, 2).queueCapacity(2).whenFull(policy));
      Queue<Ticket> tickets = new ConcurrentLinkedQueue<>();
      AtomicInteger refused = new AtomicInteger();

      List<Runnable> returned =
          raceShutdown(pool, round % 2 == 0, () -> offer(pool, tickets, refused));
      returned.forEach(Runnable::run);

      PoolStats stats = finish(pool);
      assertThat(tickets).allMatch(ticket -> ticket.outcomes.get() == 1);
      assertThat(stats.rejected()).isEqualTo(refused.get());
      assertThat(stats.returned()).isEqualTo(returned.size());
      assertThat(stats.total()).isEqualTo(tickets.size());
    }
  }

  @ParameterizedTest
  @MethodSource("droppingPolicies")
  void noFutureIsLeftPending(Door door, RejectedExecutionHandler policy) {
    for (int round = 0; round < ROUNDS; round++) {
      MillraceExecutor pool = open(door.threads(round % 3, 2).queueCapacity(2).whenFull(policy));
      Queue<Future<?>> futures = new ConcurrentLinkedQueue<>();
      AtomicInteger refused = new AtomicInteger();
      Runnable submit =
          () -> {
            if (catchThrowable(() -> futures.add(pool.submit(NOTHING)))
                instanceof RejectedExecutionException) {
              refused.incrementAndGet();
            }
          };

      List<Runnable> returned = raceShutdown(pool, round % 2 == 0, submit);
      if (door != Door.BUILDER) {
        returned.forEach(Runnable::run);
      }

      assertThat(finish(pool).total()).isEqualTo(futures.size() + refused.get());
      assertThat(futures).allMatch(Future::isDone);
    }
  }

  private static void offer(MillraceExecutor pool, Queue<Ticket> tickets, AtomicInteger refused) {
    Ticket ticket = new Ticket();
    tickets.add(ticket);
    if (!tryExecute(pool, ticket)) {
      ticket.run();
      refused.incrementAndGet();
    }
  }

  /** Shuts the pool down amid three submitters, and returns what {@code shutdownNow} did. */
  private static List<Runnable> raceShutdown(MillraceExecutor pool, boolean now, Runnable submit) {
    AtomicInteger countdown = new AtomicInteger(ThreadLocalRandom.current().nextInt(1, 100));
    List<Runnable> returned = new CopyOnWriteArrayList<>();
    inParallel(
        3,
        () -> {
          for (int i = 0; i < 40; i++) {
            submit.run();
            if (countdown.decrementAndGet() == 0) {
              if (now) {
                returned.addAll(pool.shutdownNow());
              } else {
                pool.shutdown();
              }
            }
          }
        });
    return returned;
  }

  /** Run by the pool, or by the test when the pool says that it will not. */
  private static final class Ticket implements Runnable {
    final AtomicInteger outcomes = new AtomicInteger();

    @Override
    public void run() {
      outcomes.incrementAndGet();
    }
  }
}
