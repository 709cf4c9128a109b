package dev.millrace.soak;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.ShutdownReport;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/** A pool or a scheduler, with the methods that both add to the JDK's. */
record Target(
    ThreadPoolExecutor pool,
    Function<Ticket, Future<?>> supply,
    BiFunction<Ticket, Duration, Future<?>> supplyWithin,
    BiConsumer<Integer, Integer> resize,
    IntConsumer setQueueCapacity,
    Function<Duration, ShutdownReport> shutdownGracefully,
    Runnable close,
    Supplier<PoolStats> stats) {

  static Target of(MillraceExecutor pool) {
    return new Target(
        pool,
        pool::supply,
        pool::supply,
        pool::resize,
        pool::setQueueCapacity,
        pool::shutdownGracefully,
        pool::close,
        pool::stats);
  }

  static Target of(MillraceScheduler pool) {
    return new Target(
        pool,
        pool::supply,
        pool::supply,
        pool::resize,
        capacity -> pool.setQueueCapacity(Math.max(1, capacity)),
        pool::shutdownGracefully,
        pool::close,
        pool::stats);
  }
}
