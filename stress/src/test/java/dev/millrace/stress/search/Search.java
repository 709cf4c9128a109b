package dev.millrace.stress.search;

import dev.millrace.stress.search.scenario.Scenarios;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Runs the search until its time is up or a promise is broken. Exits with 1 if one is. */
public final class Search {
  private final Options options;
  private final Rotation rotation;
  private final long startNanos = System.nanoTime();

  /** One element from each job as it ends: its failure, or an empty string. */
  private final BlockingQueue<String> reports = new LinkedBlockingQueue<>();

  private Search(Options options) {
    this.options = options;
    this.rotation = new Rotation(options);
  }

  public static void main(String[] arguments) throws InterruptedException {
    if (List.of(arguments).contains("--help")) {
      System.out.println(Options.USAGE);
      return;
    }
    Options options;
    try {
      options = new Options(arguments);
    } catch (IllegalArgumentException e) {
      System.err.println(e.getMessage() + "\n" + Options.USAGE);
      System.exit(2);
      return;
    }
    // Each job's copy of the core numbers its pools from 1, so their MXBeans' names could clash.
    System.setProperty("millrace.jmx", "false");
    System.setProperty("millrace.timing", String.valueOf(options.timing));
    boolean passed = new Search(options).run();
    System.out.flush();
    Runtime.getRuntime().halt(passed ? 0 : 1); // A shutdown hook might wait for a hung pool.
  }

  private boolean run() throws InterruptedException {
    for (int i = 0; i < options.jobs; i++) {
      new Thread(() -> reports.add(runJob()), "search-job-" + i).start();
    }
    for (int i = 0; i < options.jobs; i++) {
      String failure = reports.take();
      if (!failure.isEmpty()) {
        System.out.println(failure);
        return false;
      }
    }
    rotation.printSummary();
    if (!rotation.heldInEveryScenario()) {
      System.out.println("FAILED: in some scenario no thread was held, so nothing was searched.");
      return false;
    }
    System.out.printf("  No promise was broken. The first seed was %d.%n", options.firstSeed);
    return true;
  }

  private String runJob() {
    try {
      SeedRunner runner =
          new InstrumentingLoader()
              .loadClass(Scenarios.class.getName())
              .asSubclass(SeedRunner.class)
              .getConstructor()
              .newInstance();
      while (!isTimeUp()) {
        Rotation.Turn turn = rotation.next();
        SeedRunner.Result result =
            runner.run(turn.scenario(), turn.seed(), options.hangLimit, this::isTimeUp);
        if (result.failure() != null) {
          return describe(turn, result.failure());
        }
        rotation.ended(turn, result);
      }
      return "";
    } catch (Throwable failure) {
      failure.printStackTrace();
      return "FAILED: the search itself threw " + failure;
    }
  }

  /** However slow the machine is, each scenario gets one whole seed. */
  private boolean isTimeUp() {
    return System.nanoTime() - startNanos > options.time.toNanos() && rotation.ranEveryScenario();
  }

  private String describe(Rotation.Turn turn, String failure) {
    return "FAILED: scenario %s, seed %d, begun %d ms into the search%n%s%nReplay: %s"
        .formatted(
            turn.scenario(),
            turn.seed(),
            TimeUnit.NANOSECONDS.toMillis(turn.startNanos() - startNanos),
            failure,
            options.replayCommand(turn.scenario(), turn.seed()));
  }
}
