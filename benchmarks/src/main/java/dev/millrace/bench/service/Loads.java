package dev.millrace.bench.service;

import static dev.millrace.bench.measure.Work.sleep;
import static dev.millrace.bench.service.Contender.CPUS;
import static dev.millrace.bench.service.Flow.burst;
import static dev.millrace.bench.service.Flow.periodic;
import static dev.millrace.bench.service.Flow.poisson;

import dev.millrace.bench.measure.Work;
import dev.millrace.bench.service.Load.Cpus;
import dev.millrace.bench.service.Load.Interval;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.function.Supplier;

/** The loads that follow a timetable. */
final class Loads {
  private static final double CHANGE = 5;
  private static final double END = 15;
  private static final Target PROMPT = Target.startWithin(99, 20);

  /** Not reported: it is there for class loading and the JIT compiler. */
  static final Load WARM_UP =
      new Load(
          "warm-up",
          "Warm-up",
          Cpus.IDLE,
          () ->
              List.of(
                  poisson(5_000, 0, 2, Work.EMPTY), poisson(500, 0, 2, sleep(2)).asSecondClass()),
          new Interval(0, 2),
          PROMPT);

  static final List<Load> ALL =
      List.of(
          change(
              "partner",
              "300 a second; 10 ms becomes 400 ms",
              () ->
                  List.of(
                      poisson(300, 0, CHANGE, sleep(10)), poisson(300, CHANGE, END, sleep(400)))),
          change(
              "spike",
              "50 a second of 80 ms becomes 1,200",
              () ->
                  List.of(
                      poisson(50, 0, CHANGE, sleep(80)), poisson(1_200, CHANGE, END, sleep(80)))),
          change(
              "rare",
              "500 a second of 1 ms, joined by 20 of 5 s",
              () -> List.of(fastCalls(), slowCalls().asSecondClass())),
          change(
              "rare-one-class",
              "The fast and the slow calls as one class",
              () -> List.of(fastCalls(), slowCalls())),
          new Load(
              "stuck",
              "10 a second, of which half never end",
              Cpus.IDLE,
              () -> List.of(poisson(5, 0, 30, sleep(10)), poisson(5, 0, 30, Work.endlessWait())),
              new Interval(0, 30),
              Target.startWithin(100, 100)),
          afterComputing("waits", "200 waits of 1 s", () -> burst(200, sleep(1_000))),
          afterComputing(
              "barrier", "A barrier of 50", () -> burst(50, new CyclicBarrier(50)::await)),
          new Load(
              "endless",
              "An empty task every 100 ms, beside endless computations",
              Cpus.BUSY,
              () ->
                  List.of(
                      burst(CPUS, Work.endlessCpu()).asSecondClass(),
                      periodic(99, 0.1, Work.EMPTY)),
              new Interval(0.1, 10),
              new Target(100, 200, 2 * CPUS + 2)),
          computations("compute", "40 computations of 6 s", Cpus.BUSY),
          computations(
              "contended", "40 computations of 6 s, beside other processes", Cpus.CONTENDED),
          new Load(
              "thrash",
              "A service that thrashes, 5 s after a spike",
              Cpus.IDLE,
              Loads::thrashing,
              new Interval(10.5, 15.5),
              PROMPT));

  private Loads() {}

  private static Load change(String key, String title, Supplier<List<Flow>> flows) {
    return new Load(key, title, Cpus.IDLE, flows, new Interval(CHANGE, END), PROMPT);
  }

  private static Load afterComputing(String key, String title, Supplier<Flow> flow) {
    return new Load(
        key,
        title + ", straight after computing",
        Cpus.BUSY_BEFORE,
        () -> List.of(flow.get()),
        new Interval(0, 0.3),
        Target.startWithin(100, 300));
  }

  private static Load computations(String key, String title, Cpus cpus) {
    return new Load(
        key,
        title,
        cpus,
        () -> List.of(burst(40, Work.longCpu(6_000))),
        new Interval(0, END),
        Target.threadsAtMost(4 * CPUS + 4));
  }

  private static Flow fastCalls() {
    return poisson(500, 0, END, sleep(1));
  }

  private static Flow slowCalls() {
    return poisson(20, CHANGE, END, sleep(5_000));
  }

  private static List<Flow> thrashing() {
    Work service = Work.thrashing();
    return List.of(
        poisson(300, 0, CHANGE, service),
        poisson(1_200, CHANGE, 5.5, service),
        poisson(300, 5.5, 15.5, service));
  }
}
