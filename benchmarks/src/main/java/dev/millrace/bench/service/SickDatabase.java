package dev.millrace.bench.service;

import static dev.millrace.bench.measure.Work.sleep;
import static dev.millrace.bench.service.Flow.poisson;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.report.IncidentChart;
import dev.millrace.bench.report.IncidentChart.Line;
import dev.millrace.bench.report.LiveReport;
import dev.millrace.bench.service.Load.Interval;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Measures how long healthy tasks wait beside the tasks of a database that has become slow. */
final class SickDatabase {
  static final String CLASSES = "sick";
  static final String CALL_SITES = "sick-async";

  private static final int CONNECTIONS = 10;
  private static final Target TARGET = Target.startWithin(99, 20);

  private static final Contender TWO_POOLS =
      new Contender("JDK fixed 8 and 10", SickDatabase::twoPools);

  private SickDatabase() {}

  /**
   * How a pool did while the database was sick.
   *
   * @param queriesPerSecond those that ended; the sick database can answer 20
   * @param healthyEnded how many healthy tasks ended in each whole second from the run's start
   */
  record Result(
      Score healthy,
      long healthyRefused,
      double queriesPerSecond,
      long queriesRefused,
      List<Integer> healthyEnded) {
    static Result of(Trial.Result run, Interval sick) {
      List<Outcome> healthy = run.outcomes().stream().filter(task -> !task.secondClass()).toList();
      List<Outcome> queries = run.outcomes().stream().filter(Outcome::secondClass).toList();
      return new Result(
          Score.of(healthy, sick, run.giveUpSeconds(), TARGET.waitMillis(), run.peakThreads()),
          healthy.stream().filter(Outcome::refused).count(),
          (double) queries.stream().filter(query -> query.endedDuring(sick)).count()
              / sick.seconds(),
          queries.stream().filter(Outcome::refused).count(),
          IntStream.range(0, (int) sick.to())
              .mapToObj(second -> new Interval(second, second + 1))
              .map(
                  second -> (int) healthy.stream().filter(task -> task.endedDuring(second)).count())
              .toList());
    }

    boolean meetsTarget() {
      return TARGET.isMetBy(healthy) && healthyRefused == 0;
    }
  }

  /** Prints the table, and returns a chart if the load ran on both Millrace and the JDK. */
  static Optional<IncidentChart> print(LiveReport report, Method method, Predicate<String> wanted)
      throws IOException, InterruptedException {
    if (!wanted.test(CLASSES) && !wanted.test(CALL_SITES)) {
      return Optional.empty();
    }
    report.print(
        """

        400 healthy tasks a second of 1 ms, and 200 queries a second on a database of 10 \
        connections whose 15 ms become 500 ms. The waits are those of the healthy tasks.
        """);
    report.print(
        Runs.header(
            List.of(
                "Pool",
                "Sick for",
                "Median wait",
                "p99",
                "Longest",
                "On time",
                "Peak threads",
                "Healthy refused",
                "Queries ended",
                "Queries refused",
                "Target")));
    Interval ours = method.quick ? new Interval(2, 12) : new Interval(5, 125);
    Optional<Result> millrace = Optional.empty();
    if (wanted.test(CLASSES)) {
      var classes = new Contender("`sick`: Millrace, two classes", Contender.MILLRACE.pools());
      millrace = Optional.of(printRow(report, classes, ours, method.seed, true));
    }
    if (wanted.test(CALL_SITES)) {
      var sites = new Contender("`sick-async`: Millrace, two call sites", SickDatabase::callSites);
      printRow(report, sites, ours, method.seed, true);
    }
    if (method.onlyMillrace) {
      return Optional.empty();
    }
    Interval theirs = new Interval(ours.from(), method.quick ? 7 : 20);
    Result jdk = printRow(report, Contender.FIXED_200, theirs, method.seed, false);
    printRow(report, TWO_POOLS, theirs, method.seed, false);
    report.print(
        """

          The JDK's pools run for less time, and on two classes only. Two pools are steady from \
          the start. One pool's backlog only grows, so a short run is in its favour.
          """);
    return millrace.map(
        result ->
            new IncidentChart(
                new Line("Millrace, default settings", result.healthyEnded()),
                new Line("JDK pool, 200 threads", jdk.healthyEnded()),
                ours.from()));
  }

  private static Result printRow(
      LiveReport report, Contender contender, Interval sick, long seed, boolean judged)
      throws IOException, InterruptedException {
    Result result = measure(contender, sick, seed);
    List<String> cells =
        new ArrayList<>(List.of(contender.name(), "%.0f s".formatted(sick.seconds())));
    cells.addAll(result.healthy().cells(TARGET));
    cells.addAll(
        List.of(
            "%,d".formatted(result.healthyRefused()),
            "%.1f/s".formatted(result.queriesPerSecond()),
            "%,d".formatted(result.queriesRefused()),
            judged
                ? TARGET.describe() + ", none refused: " + Runs.verdict(result.meetsTarget())
                : ""));
    report.print(Runs.row(cells));
    return result;
  }

  static Result measure(Contender contender, Interval sick, long seed) throws InterruptedException {
    Semaphore connections = new Semaphore(CONNECTIONS, true);
    List<Flow> flows =
        List.of(
            poisson(400, 0, sick.to(), sleep(1)),
            poisson(200, 0, sick.from(), sleep(15).holding(connections)).asSecondClass(),
            poisson(200, sick.from(), sick.to(), sleep(500).holding(connections)).asSecondClass());
    Trial trial = new Trial(CLASSES, flows, seed);
    return Result.of(trial.run(contender.pools().get(), sick.to(), Trial.GRACE_SECONDS), sick);
  }

  /** The pool sees one class of task, {@code CompletableFuture}'s, from two places. */
  private static Pool callSites() {
    Pool pool = Contender.MILLRACE.pools().get();
    return pool.through(
        task -> serve(new Request(task), pool.first()),
        task -> query(new Request(task), pool.first()));
  }

  private static void serve(Request request, Executor pool) {
    var unused = supplyAsync(request::answer, pool);
  }

  private static void query(Request request, Executor pool) {
    var unused = supplyAsync(request::answer, pool);
  }

  /**
   * What a call site is given, as a service's method is given an order. The pool takes a method
   * that is given a {@code Runnable} for a helper that passes tasks on, and looks at its caller.
   */
  private record Request(Runnable work) {
    Request answer() {
      work.run();
      return this;
    }
  }

  /** What somebody who knew the load would write. */
  private static Pool twoPools() {
    ThreadPoolExecutor healthy = Contender.fixed(8);
    ThreadPoolExecutor database = Contender.fixed(CONNECTIONS);
    return new Pool(
        List.of(healthy, database),
        () -> healthy.getLargestPoolSize() + database.getLargestPoolSize(),
        healthy,
        database);
  }
}
