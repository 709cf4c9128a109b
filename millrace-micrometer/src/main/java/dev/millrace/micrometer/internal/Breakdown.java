package dev.millrace.micrometer.internal;

import static java.util.Comparator.comparingDouble;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The figures of a group of pools by lane, or by kind, in a bounded number of rows. The busiest
 * names have a row each, and the rest share the row {@link #OTHER}.
 *
 * <p>Invariant: a row's cumulative figures never decrease. What a pool has counted since it was
 * last read is added to the row that the name has then, and is never moved.
 *
 * <p>Thread-safe. It calls no other code under its lock.
 */
public final class Breakdown {
  /** Also a pool's own name for the kinds that it does not tell apart. */
  public static final String OTHER = "(other)";

  private static final double HALF_LIFE_SECONDS = 300;

  /** How much busier a name must be to take another's row. Each exchange starts new series. */
  private static final double MARGIN = 2;

  private final int maxNamedRows;

  /** For each pool's id and each name, the figures that have been added to the rows. */
  private final Map<Long, Map<String, Map<Figure, Double>>> counted = new HashMap<>();

  private final Map<String, Map<Figure, Double>> rows = new HashMap<>();

  /** The rows that the last update took away. A scrape that is under way may still read them. */
  private final Map<String, Map<Figure, Double>> dropped = new HashMap<>();

  /** For each name that a pool has, the seconds that its tasks have recently spent in the pools. */
  private Map<String, Double> weights = Map.of();

  /** For each name, its gauges and the growth of its counts at the last update. */
  private Map<String, Map<Figure, Double>> previous = Map.of();

  public Breakdown(int maxNamedRows) {
    this.maxNamedRows = maxNamedRows;
  }

  public synchronized void addPool(long poolId) {
    counted.putIfAbsent(poolId, new HashMap<>());
  }

  /** Forgets the pool. Its counts stay in the rows. */
  public synchronized void removePool(long poolId) {
    counted.remove(poolId);
  }

  /**
   * Takes a reading of all pools, and decides which names have a row.
   *
   * @param readings for each pool's id, the figures of each name
   * @param elapsedSeconds the time since the last call
   */
  public synchronized void update(
      Map<Long, Map<String, Map<Figure, Double>>> readings, double elapsedSeconds) {
    Map<String, Map<Figure, Double>> changes = new HashMap<>();
    readings.forEach((poolId, reading) -> collect(poolId, reading, changes));
    weigh(changes, elapsedSeconds);
    previous = changes;
    assignRows(changes.keySet());
    rows.values().forEach(row -> row.keySet().removeIf(figure -> !figure.isCumulative()));
    changes.forEach((name, change) -> change.forEach((figure, value) -> add(name, figure, value)));
  }

  /** Adds what one pool has counted since it was last read, and changes nothing else. */
  public synchronized void addCounts(long poolId, Map<String, Map<Figure, Double>> reading) {
    Map<String, Map<Figure, Double>> changes = new HashMap<>();
    collect(poolId, reading, changes);
    changes.forEach(
        (name, change) -> {
          change.keySet().removeIf(figure -> !figure.isCumulative());
          change.forEach((figure, value) -> add(name, figure, value));
        });
  }

  public synchronized Set<String> rowNames() {
    return Set.copyOf(rows.keySet());
  }

  /** Returns how many names the pools had at the last update, with a row or without. */
  public synchronized int nameCount() {
    return previous.size();
  }

  public synchronized double get(String name, Figure figure) {
    Map<Figure, Double> row = rows.getOrDefault(name, dropped.get(name));
    return row == null ? Double.NaN : figure.in(row);
  }

  /** Adds to {@code changes} the growth of each cumulative figure, and the value of each other. */
  private void collect(
      long poolId,
      Map<String, Map<Figure, Double>> reading,
      Map<String, Map<Figure, Double>> changes) {
    Map<String, Map<Figure, Double>> ofPool = counted.get(poolId);
    if (ofPool == null) {
      return; // It has ended since it was read, and its last counts are in.
    }
    // A pool forgets a kind that has fallen out of use. If that comes back, it counts from zero.
    ofPool.keySet().retainAll(reading.keySet());
    reading.forEach(
        (name, figures) -> {
          Map<Figure, Double> seen = figuresOf(ofPool, name);
          Map<Figure, Double> change = figuresOf(changes, name);
          figures.forEach(
              (figure, value) -> {
                change.merge(figure, Math.max(value - figure.in(seen), 0), Double::sum);
                if (figure.isCumulative()) {
                  seen.put(figure, value);
                }
              });
        });
  }

  private void weigh(Map<String, Map<Figure, Double>> changes, double elapsedSeconds) {
    double decay = Math.pow(0.5, elapsedSeconds / HALF_LIFE_SECONDS);
    Map<String, Double> next = new HashMap<>();
    changes.forEach(
        (name, change) -> {
          double timed = Figure.WAIT_SECONDS.in(change) + Figure.RUN_SECONDS.in(change);
          // Tasks that hang have no times yet, so count those that were there at both readings.
          double stayed = Math.min(tasks(change), tasks(previous.getOrDefault(name, Map.of())));
          double recent = Math.max(timed, stayed * elapsedSeconds);
          next.put(name, weights.getOrDefault(name, 0.0) * decay + recent);
        });
    weights = next;
  }

  private static double tasks(Map<Figure, Double> figures) {
    return Figure.RUNNING.in(figures) + Figure.QUEUED.in(figures);
  }

  private void assignRows(Set<String> names) {
    dropped.clear();
    Set<String> named = new HashSet<>(rows.keySet());
    named.remove(OTHER);
    List<String> candidates = new ArrayList<>(names);
    candidates.removeIf(name -> name.equals(OTHER) || named.contains(name));
    candidates.sort(comparingDouble(this::priority).reversed());
    for (String name : candidates) {
      if (named.size() == maxNamedRows) {
        String idlest = Collections.min(named, comparingDouble(this::priority));
        if (priority(name) <= MARGIN * priority(idlest)) {
          return;
        }
        named.remove(idlest);
        dropped.put(idlest, Objects.requireNonNull(rows.remove(idlest)));
      }
      named.add(name);
      rows.put(name, new EnumMap<>(Figure.class));
    }
  }

  /** A kind that is held back comes before all others, since an alert must name it. */
  private double priority(String name) {
    boolean heldBack = Figure.HELD_BACK.in(previous.getOrDefault(name, Map.of())) > 0;
    return heldBack ? Double.POSITIVE_INFINITY : weights.getOrDefault(name, 0.0);
  }

  private void add(String name, Figure figure, double value) {
    Objects.requireNonNullElseGet(rows.get(name), () -> figuresOf(rows, OTHER))
        .merge(figure, value, Double::sum);
  }

  private static Map<Figure, Double> figuresOf(
      Map<String, Map<Figure, Double>> byName, String name) {
    return byName.computeIfAbsent(name, unused -> new EnumMap<>(Figure.class));
  }
}
