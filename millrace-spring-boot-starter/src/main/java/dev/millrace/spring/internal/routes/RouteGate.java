package dev.millrace.spring.internal.routes;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Shares a pool's threads among routes, by the dynamic threshold that a self-sizing pool applies to
 * kinds: a route may start a request while it holds fewer than 8 times the free threads.
 *
 * <p>A request's route is known only once it has a thread, so it cannot go back to the queue. One
 * that is over the threshold is WAITING on its thread, until it is RUNNING in a place that has come
 * free, or REFUSED because its {@link Route} is overloaded. Invariant: the threads beyond a route's
 * share are only ever held by waiting requests, so they come back even if its handlers hang.
 */
public final class RouteGate {
  private static final Logger LOG = System.getLogger("dev.millrace");

  private static final int FACTOR = 8;

  /** A route that is alone leaves only enough threads for a probe, and for its own refusals. */
  private static final int FACTOR_ALONE = 64;

  private static final long ALONE_NANOS = SECONDS.toNanos(10);

  /** How often a waiting request looks whether it is to be refused, or the pool has grown. */
  private static final long POLL_NANOS = MILLISECONDS.toNanos(25);

  /** Against a handler mapping that makes up patterns. All further routes count as one. */
  static final int MAX_ROUTES = 4096;

  private final IntSupplier maxThreads;
  private final IntSupplier queued;
  private final LongSupplier clock;

  /** Guards the fields below, each route and each place. */
  private final ReentrantLock lock = new ReentrantLock();

  private final Map<String, Route> routes = new HashMap<>();
  private final Route other;
  private final Route exempt;
  private final Queue<Place> waiting = new ArrayDeque<>();
  private int busy;

  // The route that was called last and when, and when any other was.
  private @Nullable Route latest;
  private long latestAt;
  private long previousAt;

  /**
   * Creates a gate for a pool.
   *
   * @param maxThreads the pool's maximum, which may change
   * @param queued how many tasks wait in the pool's queue
   * @param clock like {@code System.nanoTime}
   */
  public RouteGate(IntSupplier maxThreads, IntSupplier queued, LongSupplier clock) {
    this.maxThreads = maxThreads;
    this.queued = queued;
    this.clock = clock;
    long now = clock.getAsLong();
    other = new Route("(other)", now);
    exempt = new Route("(exempt)", now);
    latestAt = now - ALONE_NANOS;
    previousAt = latestAt;
  }

  /**
   * Gives the calling thread a place on a route, which it may have to wait for. Returns null if the
   * request is refused, or if the thread is interrupted while it waits.
   */
  public @Nullable Place enter(String name) {
    String warning;
    long now = clock.getAsLong();
    lock.lock();
    try {
      Route route = arrive(name, now);
      Place place = new Place(route);
      // Requests that are already waiting go first, if the pool has grown.
      startWaiting(now);
      if (hasRoom(route, now)) {
        place.start(now);
        return place;
      }
      if (await(place)) {
        return place;
      }
      warning = Thread.currentThread().isInterrupted() ? null : refuse(route);
    } finally {
      lock.unlock();
    }
    if (warning != null) {
      LOG.log(Level.WARNING, warning);
    }
    return null;
  }

  /** Gives a place at once to a request that must be answered, such as a health probe. */
  public Place enterExempt() {
    Place place = new Place(exempt);
    long now = clock.getAsLong();
    lock.lock();
    try {
      place.start(now);
      return place;
    } finally {
      lock.unlock();
    }
  }

  private Route arrive(String name, long now) {
    Route route = routes.get(name);
    if (route == null && routes.size() < MAX_ROUTES) {
      route = new Route(name, now);
      routes.put(name, route);
    } else if (route == null) {
      route = other;
    }
    if (route != latest) {
      latest = route;
      previousAt = latestAt;
    }
    latestAt = now;
    return route;
  }

  private boolean isAlone(Route route, long now) {
    return now - (route == latest ? previousAt : latestAt) >= ALONE_NANOS;
  }

  /** The last thread is kept for a route that has none, which matters in a small pool. */
  private boolean hasRoom(Route route, long now) {
    long free = (long) maxThreads.getAsInt() - busy;
    int factor = isAlone(route, now) && !route.isOverloaded(now) ? FACTOR_ALONE : FACTOR;
    return route.running == 0 || (free > 1 && route.running < factor * free);
  }

  /** Returns whether the request has started. */
  private boolean await(Place place) {
    Condition turn = lock.newCondition();
    place.turn = turn;
    waiting.add(place);
    try {
      while (!place.running && !mustRefuse(place.route)) {
        if (turn.awaitNanos(POLL_NANOS) <= 0) {
          startWaiting(clock.getAsLong());
        }
      }
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    } finally {
      if (!place.running) {
        waiting.remove(place);
      }
    }
    return place.running;
  }

  private boolean mustRefuse(Route route) {
    long now = clock.getAsLong();
    int inQueue = Math.max(queued.getAsInt(), 0);
    route.setBacklogged(inQueue > 0, now);
    return route.mustRefuse(inQueue + waiting.size(), busy, isAlone(route, now), now);
  }

  /** Starts the waiting requests that have room, oldest first. */
  private void startWaiting(long now) {
    if (waiting.isEmpty()) {
      return;
    }
    for (Iterator<Place> places = waiting.iterator(); places.hasNext(); ) {
      Place place = places.next();
      if (hasRoom(place.route, now)) {
        places.remove();
        place.start(now);
      }
    }
  }

  /** Returns what to log of the refusal, if anything. */
  private @Nullable String refuse(Route route) {
    long now = clock.getAsLong();
    if (!route.refuse(now)) {
      return null;
    }
    return ("Route \"%s\" is overloaded, and its excess gets 503: its requests hold %d of Tomcat's"
            + " %d threads, and have run for %d ms on average. Look at what they wait for, or"
            + " raise the thread count. This is logged at most once a minute.")
        .formatted(
            route.name,
            route.running,
            maxThreads.getAsInt(),
            NANOSECONDS.toMillis(route.meanAge(now)));
  }

  /** One request's hold on a thread. */
  public final class Place {
    private final Route route;
    private boolean running;
    private long startedAt;

    /** Null unless it has had to wait. */
    private @Nullable Condition turn;

    private Place(Route route) {
      this.route = route;
    }

    private void start(long now) {
      running = true;
      startedAt = now;
      route.start(now);
      busy++;
      if (turn != null) {
        turn.signal();
      }
    }

    /** Gives the place back. Call it once. */
    public void leave() {
      long now = clock.getAsLong();
      lock.lock();
      try {
        route.end(startedAt, now);
        busy--;
        if (route.isBacklogged()) {
          route.setBacklogged(queued.getAsInt() > 0, now);
        }
        startWaiting(now);
      } finally {
        lock.unlock();
      }
    }
  }
}
