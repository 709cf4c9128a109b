package dev.millrace.soak;

import static dev.millrace.soak.Faults.check;

import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Await;
import dev.millrace.testing.Threads;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.logging.Logger;

/**
 * Puts tasks through pools of every kind while disturbing them in every way, and accounts for each
 * task. Arguments: {@code [TASKS] [SEED]}. The seed fixes the pools and the tasks, but not how the
 * threads interleave.
 */
public final class Soak {
  static final Duration HANG = Duration.ofSeconds(30);
  private static final int STAGES = 10;

  /** A round with a full heap takes as long as a million other tasks. */
  private static final long TASKS_PER_SHORTAGE = 1_000_000;

  private static final int MIN_SHORTAGES = 2;

  /** The heap is first measured after this stage, when the classes are loaded. */
  private static final int WARM_STAGE = 3;

  private static final long HEAP_ALLOWANCE_BYTES = 1 << 20;

  // Held strongly, since java.util.logging forgets the settings of a logger that nobody holds.
  private static final Logger LOG = Logger.getLogger("dev.millrace");

  private final AtomicLong tasks = new AtomicLong();
  private final List<Driver> drivers = new ArrayList<>();
  private final Map<Outcome, Long> outcomes = new EnumMap<>(Outcome.class);
  private final List<Long> heap = new ArrayList<>();
  private final Shortage shortage = new Shortage();
  private final SplittableRandom shortageRandom;
  private long pools;
  private long timeouts;
  private long inLanes;
  private long poolsThatHeldBack;

  private Soak(long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    for (Plan.Door door : Plan.Door.values()) {
      drivers.add(new Driver(door, random.split(), tasks, this::addUp));
    }
    shortageRandom = random.split();
  }

  /** Exits with 0 if all is well, with 1 at the first fault, and with 2 for bad arguments. */
  public static void main(String[] arguments) throws InterruptedException {
    // So that every pool has a bean, and the server is not started between two readings.
    ManagementFactory.getPlatformMBeanServer();
    if (!String.join(" ", arguments).matches("([1-9]\\d{0,14}( -?\\d{1,18})?)?")) {
      System.err.println("Usage: soak [TASKS] [SEED], both whole numbers, TASKS at least 1");
      System.exit(2);
    }
    long goal = arguments.length > 0 ? Long.parseLong(arguments[0]) : 100_000_000;
    long seed =
        arguments.length > 1 ? Long.parseLong(arguments[1]) : new SplittableRandom().nextInt();
    print("Soaking with %,d tasks, seed %d", goal, seed);

    Thread.setDefaultUncaughtExceptionHandler((thread, e) -> Faults.reportUnlessPlanned(e));
    LOG.setFilter(
        record -> {
          Faults.reportLogged(record.getMessage(), record.getThrown());
          return false;
        });
    try {
      new Soak(seed).run(goal);
    } catch (RuntimeException | Error fault) {
      print("FAILED with seed %d", seed);
      fault.printStackTrace(System.out);
      printThreads();
      // Exit hooks would print planned failures and time-outs below the fault, as if they were it.
      Runtime.getRuntime().halt(1);
    }
  }

  private void run(long goal) throws InterruptedException {
    long start = System.nanoTime();
    for (int stage = 1; stage <= STAGES; stage++) {
      long stageGoal = goal * stage / STAGES;
      onEveryDriver(driver -> driver.runUntil(stageGoal));
      long shortages = Math.max(goal / TASKS_PER_SHORTAGE, MIN_SHORTAGES);
      while (shortage.rounds() * STAGES < shortages * stage) {
        shortage.runRound(shortageRandom);
        throwFirstFault();
      }
      heap.add(liveHeap());
      double seconds = (System.nanoTime() - start) / 1e9;
      print("%,15d tasks %7.1f s   heap %,d KB", tasks.get(), seconds, heap.get(stage - 1) >> 10);
    }
    LongSummaryStatistics warm =
        heap.stream().skip(WARM_STAGE - 1).mapToLong(Long::longValue).summaryStatistics();
    // Pools that still owe the log a line are held for some seconds more. A leak is held for ever.
    Await.untilAsserted(
        () -> {
          long growth = liveHeap() - warm.getMin();
          check(growth <= HEAP_ALLOWANCE_BYTES, "The heap grew by " + (growth >> 10) + " KB");
        });
    onEveryDriver(Driver::finish);
    Await.untilAsserted(() -> check(leftovers().isEmpty(), "Threads are left: " + leftovers()));
    printSummary(warm);
  }

  private static long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  /** Runs the work on a thread per driver, and meanwhile acts as the watchdog. */
  private void onEveryDriver(Consumer<Driver> work) throws InterruptedException {
    List<Thread> threads =
        drivers.stream()
            .map(driver -> new Thread(() -> work.accept(driver), "soak-driver"))
            .toList();
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      do {
        thread.join(100);
        throwFirstFault();
        drivers.forEach(Soak::checkForHang);
      } while (thread.isAlive());
    }
  }

  private static void throwFirstFault() {
    if (Faults.first() != null) {
      throw new AssertionError("A promise was broken", Faults.first());
    }
  }

  private static void checkForHang(Driver driver) {
    Round round = driver.overdue(HANG);
    if (round != null) {
      throw new AssertionError("A batch has not ended in " + HANG.toSeconds() + " s. " + round);
    }
  }

  private static void printThreads() {
    Thread.getAllStackTraces()
        .forEach(
            (thread, stack) -> {
              print("\"%s\" %s", thread.getName(), thread.getState());
              List.of(stack).forEach(frame -> print("    at %s", frame));
            });
  }

  /** The housekeeper is left out: it stays to log the count of tasks dropped after termination. */
  private static List<Thread> leftovers() {
    return Threads.alive().stream()
        .filter(thread -> thread.getName().matches("(soak|millrace-\\d).*"))
        .toList();
  }

  private synchronized void addUp(Round round) {
    PoolStats stats = round.target.stats().get();
    inLanes += round.lanes.stream().mapToLong(each -> each.lane.stats().total()).sum();
    poolsThatHeldBack += round.heldBackAKind() ? 1 : 0;
    pools++;
    timeouts += stats.queueTimeouts() + stats.runTimeouts();
    for (Outcome outcome : Outcome.values()) {
      outcomes.merge(outcome, outcome.countIn(stats), Long::sum);
    }
  }

  private synchronized void printSummary(LongSummaryStatistics warmHeap) {
    print("");
    outcomes.forEach(
        (outcome, count) ->
            print("%,15d %s", count, outcome.name().toLowerCase(Locale.ROOT).replace('_', ' ')));
    print("%,15d of the failures were time-outs", timeouts);
    print("%,15d of the tasks were in lanes", inLanes);
    print("%,15d pools held a kind of task back", poolsThatHeldBack);
    print("");
    print(
        "%,15d more tasks in %,d shortages of stack and heap", shortage.tasks(), shortage.rounds());
    print("%,15d calls overflowed their stack", shortage.overflows());
    print("%,15d calls ran out of memory", shortage.outOfMemory());
    print("");
    print(
        "PASSED: %,d tasks in %,d pools. None lost, none run twice, no hang; heap %,d to %,d KB.",
        tasks.get(), pools, warmHeap.getMin() >> 10, warmHeap.getMax() >> 10);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Its annotation is not among the dependencies.
  private static void print(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }
}
