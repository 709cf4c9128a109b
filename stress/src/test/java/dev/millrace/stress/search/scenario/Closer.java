package dev.millrace.stress.search.scenario;

import dev.millrace.ManagedPool;
import dev.millrace.stress.search.round.Allowed;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Ledger;
import dev.millrace.stress.search.round.Round;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;

/** Forks a thread that shuts a pool down in one of the ways that there are. */
final class Closer {
  private Closer() {}

  static void forBuilderPool(Round round, Choices choices, ManagedPool pool, Ledger ledger) {
    round.fork("closer", choices, own -> shutDown(round, own, pool, ledger));
  }

  /** A constructor pool leaves it to the caller to end the futures that it returns. */
  static void forConstructorPool(Round round, Choices choices, ManagedPool pool, Ledger ledger) {
    round.fork(
        "closer",
        choices,
        own -> {
          for (Runnable returned : shutDown(round, own, pool, ledger)) {
            if (returned instanceof Future<?> future) {
              future.cancel(false);
            }
          }
        });
  }

  private static List<Runnable> shutDown(
      Round round, Choices choices, ManagedPool pool, Ledger ledger) throws Exception {
    for (int i = choices.between(1, 2); i > 0; i--) {
      round.pause(choices);
    }
    switch (choices.between(1, 7)) {
      case 1, 2 -> ledger.shutdown();
      case 3 -> {
        ledger.allow(Allowed.REFUSAL);
        ((AutoCloseable) pool).close();
        round.check(pool.isTerminated(), "close() returned before termination");
      }
      case 4 -> {
        Duration timeout = choices.micros(10, 1_000);
        return ledger.stop(() -> pool.shutdownGracefully(timeout).neverStarted());
      }
      case 5 -> {
        ledger.shutdown();
        round.pause(choices);
        return ledger.stop(pool::shutdownNow);
      }
      default -> {
        return ledger.stop(pool::shutdownNow);
      }
    }
    return List.of();
  }
}
