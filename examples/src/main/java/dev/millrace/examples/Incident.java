package dev.millrace.examples;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.MillraceExecutor;
import dev.millrace.stats.KindStats;
import java.io.PrintStream;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Runs the same {@link Shop} on a JDK pool and on a default Millrace pool, and makes the database
 * slow. Each second it prints what the healthy requests see, and what {@code pool.kinds()} says.
 */
public final class Incident {
  private static final int VISITS_PER_SECOND = 200;
  private static final int HEALTHY_MILLIS = 15;
  private static final int SICK_MILLIS = 500;

  private static final String HEADER =
      """
      Two copies of one shop. Each second, each gets 400 requests to browse, which take
      1 ms, and 200 to bill, which need one of 10 database connections. The figures are
      for browsing, which never uses the database.

             JDK, 200 threads    Millrace, default
      Time  answered   slowest  answered   slowest  Held back, says pool.kinds()
      """;

  private final PrintStream out;
  private final MillraceExecutor pool;
  private final List<Shop> shops;
  private final List<Customers> customers;
  private final Set<String> explained = new HashSet<>();
  private final long start = System.nanoTime();
  private int visits;

  private Incident(PrintStream out, ExecutorService jdk, MillraceExecutor pool) {
    this.out = out;
    this.pool = pool;
    this.shops = List.of(new Shop(jdk), new Shop(pool));
    this.customers = shops.stream().map(Customers::new).toList();
  }

  /** Runs for 20 seconds. */
  public static void main(String[] args) throws InterruptedException {
    run(System.out, 3, 10, 7);
  }

  /** Takes the seconds before, during and after the incident. */
  static void run(PrintStream out, int before, int sick, int after) throws InterruptedException {
    ExecutorService jdk = Executors.newFixedThreadPool(200);
    try (MillraceExecutor pool = MillraceExecutor.builder("shop").build()) {
      out.print(HEADER);
      Incident incident = new Incident(out, jdk, pool);
      incident.phase("The database is well", HEALTHY_MILLIS, before);
      incident.phase("The database is sick", SICK_MILLIS, sick);
      incident.phase("The database has recovered", HEALTHY_MILLIS, after);
    } finally {
      jdk.shutdown();
    }
  }

  private void phase(String title, int queryMillis, int seconds) throws InterruptedException {
    out.printf("-- %s: a query takes %d ms%n", title, queryMillis);
    shops.forEach(shop -> shop.setQueryMillis(queryMillis));
    for (int second = 0; second < seconds; second++) {
      sendForASecond();
      report();
    }
  }

  /** Keeps to its timetable, as real customers do, however slow the answers are. */
  private void sendForASecond() throws InterruptedException {
    do {
      visits++;
      for (Customers ofOneShop : customers) {
        ofOneShop.visit(visits);
      }
      NANOSECONDS.sleep(start + SECONDS.toNanos(visits) / VISITS_PER_SECOND - System.nanoTime());
    } while (visits % VISITS_PER_SECOND != 0);
  }

  private void report() {
    out.printf(
        "%2d s  %s  %s  ",
        visits / VISITS_PER_SECOND, customers.get(0).report(), customers.get(1).report());
    // The busiest kind comes first.
    pool.kinds().stream()
        .filter(KindStats::heldBack)
        .findFirst()
        .ifPresentOrElse(this::describe, () -> out.println("nothing"));
  }

  private void describe(KindStats kind) {
    out.printf("%s: %d threads, %,d queued%n", kind.name(), kind.running(), kind.queued());
    if (!kind.submitter().isEmpty() && explained.add(kind.name())) {
      out.printf("      %s is submitted%n", kind.name());
      kind.submitter().stream()
          .filter(call -> call.getClassName().startsWith(Shop.class.getPackageName()))
          .limit(3)
          .forEach(call -> out.println("        at " + call));
    }
  }
}
