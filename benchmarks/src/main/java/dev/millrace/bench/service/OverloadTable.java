package dev.millrace.bench.service;

import static dev.millrace.bench.service.Flow.poisson;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.executors.BlockingAdaptiveExecutor;
import com.netflix.concurrency.limits.limit.AIMDLimit;
import com.netflix.concurrency.limits.limit.VegasLimit;
import com.netflix.concurrency.limits.limiter.SimpleLimiter;
import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.measure.Work;
import dev.millrace.bench.report.LiveReport;
import dev.millrace.bench.service.Load.Interval;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Predicate;

/** Measures how many answers reach their callers when a service gets more than it can do. */
final class OverloadTable {
  static final List<Integer> FACTORS = List.of(2, 5);

  // Those of Work.database().
  private static final int CONNECTIONS = 10;
  private static final int QUERY_MILLIS = 20;

  private static final int CAPACITY = CONNECTIONS * 1_000 / QUERY_MILLIS;
  private static final double NORMAL_LOAD = 0.7;
  private static final int DELAY_MILLIS = 100;

  private static final List<Contender> OURS =
      List.of(
          Contender.of("Millrace, 10 threads", () -> builder().threads(CONNECTIONS).build()),
          Contender.of("Millrace, self-sizing", () -> builder().build()));

  static final List<Contender> RIVALS =
      List.of(
          Contender.of("JDK fixed 10", () -> Contender.fixed(CONNECTIONS)),
          Contender.of("JDK fixed 10, queue of 50", OverloadTable::shortQueue),
          new Contender("Netflix Vegas", () -> limited(VegasLimit.newDefault())),
          new Contender(
              "Netflix AIMD",
              () ->
                  limited(
                      AIMDLimit.newBuilder()
                          .timeout(DELAY_MILLIS + QUERY_MILLIS, MILLISECONDS)
                          .build())));

  private OverloadTable() {}

  static String key(int factor) {
    return "overload-" + factor + "x";
  }

  static void print(LiveReport report, Method method, Predicate<String> wanted)
      throws IOException, InterruptedException {
    List<Integer> factors = FACTORS.stream().filter(factor -> wanted.test(key(factor))).toList();
    if (factors.isEmpty()) {
      return;
    }
    Interval overload = method.quick ? new Interval(1, 4) : new Interval(4, 12);
    double end = overload.to() + (method.quick ? 2 : 3);
    report.print(
        """

        A database of 10 connections and 20 ms can answer 500 a second. It gets 70%% of that for \
        %.0f s, an overload for %.0f s, and 70%% for %.0f s. Callers give up after 300 ms, and do \
        not cancel. Millrace has `maxQueueDelay(100 ms)`. The target is a goodput of 95%% of the \
        capacity, no refusal before the overload, and none refused or slower than 100 ms from 1 s \
        after it.
        """
            .formatted(overload.from(), overload.seconds(), end - overload.to()));
    report.print(
        Runs.header(
            List.of("Load", "Pool", "Goodput", "Refused at 70%", "Normal after", "Target")));
    for (int factor : factors) {
      for (Contender contender : OURS) {
        Goodput result = measure(contender, factor, overload, end, method.seed);
        report.print(row(factor, contender, result, Runs.verdict(result.meetsTarget())));
      }
      for (Contender rival : method.onlyMillrace ? List.<Contender>of() : RIVALS) {
        report.print(row(factor, rival, measure(rival, factor, overload, end, method.seed), ""));
      }
    }
  }

  static Goodput measure(Contender contender, int factor, Interval overload, double end, long seed)
      throws InterruptedException {
    Work query = Work.database();
    List<Flow> flows =
        List.of(
            poisson(NORMAL_LOAD * CAPACITY, 0, overload.from(), query),
            poisson(factor * CAPACITY, overload.from(), overload.to(), query),
            poisson(NORMAL_LOAD * CAPACITY, overload.to(), end, query));
    Trial trial = new Trial(key(factor), flows, seed);
    Trial.Result run = trial.run(contender.pools().get(), end + Goodput.GIVE_UP_SECONDS, 0);
    return Goodput.of(run.outcomes(), CAPACITY, overload, end);
  }

  private static String row(int factor, Contender contender, Goodput result, String verdict) {
    return Runs.row(
        List.of(
            "`" + key(factor) + "`",
            contender.name(),
            Runs.percent(result.percent()),
            "%,d".formatted(result.refusedBefore()),
            result.toNormal().describe(),
            verdict));
  }

  private static ExecutorBuilder builder() {
    return MillraceExecutor.builder("service").maxQueueDelay(Duration.ofMillis(DELAY_MILLIS));
  }

  /** The queue holds as much work as Millrace's delay, for somebody who knows the capacity. */
  private static ThreadPoolExecutor shortQueue() {
    var queue = new ArrayBlockingQueue<Runnable>(CAPACITY * DELAY_MILLIS / 1_000);
    return new ThreadPoolExecutor(CONNECTIONS, CONNECTIONS, 0, MILLISECONDS, queue);
  }

  /** Despite its name, the executor refuses at once when its limiter is a simple one. */
  private static Pool limited(Limit limit) {
    Pool pool = Pool.of(Contender.fixed(CONNECTIONS));
    Executor limited =
        BlockingAdaptiveExecutor.newBuilder()
            .executor(pool.first())
            .limiter(SimpleLimiter.newBuilder().limit(limit).build())
            .build();
    return pool.through(limited, limited);
  }
}
