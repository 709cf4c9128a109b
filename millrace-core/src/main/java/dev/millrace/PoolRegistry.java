package dev.millrace;

import dev.millrace.engine.Engine;
import dev.millrace.engine.report.Observers;
import dev.millrace.internal.support.JdkModules;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.Subscription;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Every pool that has not yet terminated. It holds them weakly, so one that is abandoned without a
 * shutdown leaves too, once it has no threads and has been collected.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class PoolRegistry {
  /**
   * Its monitor guards it and the subscribers. Adding to either set and copying the other is one
   * step, so each pool is shown to each subscriber exactly once.
   */
  private static final Set<Entry> ENTRIES = new LinkedHashSet<>();

  private static final Set<Subscriber> SUBSCRIBERS = new LinkedHashSet<>();
  private static final ReferenceQueue<ManagedPool> COLLECTED = new ReferenceQueue<>();

  /** The open tuners, oldest first. */
  static final List<Tuner> TUNERS = new CopyOnWriteArrayList<>();

  private static final boolean JMX =
      !"false".equalsIgnoreCase(System.getProperty("millrace.jmx"))
          && JdkModules.has("java.management");

  private PoolRegistry() {}

  /** Returns the pools, oldest first. It also detaches the observers of any that were collected. */
  public static List<ManagedPool> pools() {
    sweep();
    return alive();
  }

  /**
   * Attaches an observer to every pool, present and future.
   *
   * @param attach called once for each pool, and returns its observer or null. For a new pool that
   *     is on the constructing thread, before any task, and before a subclass's constructor has
   *     run. What it throws is logged.
   */
  public static Subscription observeAll(Function<ManagedPool, @Nullable PoolObserver> attach) {
    Subscriber subscriber = new Subscriber(Objects.requireNonNull(attach, "attach"));
    List<ManagedPool> present;
    synchronized (ENTRIES) {
      present = alive();
      SUBSCRIBERS.add(subscriber);
    }
    present.forEach(subscriber::attachTo);
    return subscriber;
  }

  /** Adds a pool whose engine is in place. */
  static void add(ManagedPool pool) {
    sweep();
    Engine engine = engineOf(pool);
    Entry entry = new Entry(pool, engine.events.observers);
    List<Subscriber> subscribers;
    synchronized (ENTRIES) {
      ENTRIES.add(entry);
      subscribers = new ArrayList<>(SUBSCRIBERS);
    }
    entry.observers.add(entry, entry);
    if (JMX) {
      BeanRegistrar.poolAdded();
    }
    // Tuners go first, so that observers find the pool with its final settings.
    for (Tuner tuner : TUNERS) {
      tuner.tuneNew(pool);
    }
    for (Subscriber subscriber : subscribers) {
      subscriber.attachTo(pool);
    }
  }

  /** As {@link #pools}, but runs no observer's code. */
  static List<ManagedPool> alive() {
    List<ManagedPool> pools = new ArrayList<>();
    for (Entry entry : entries()) {
      ManagedPool pool = entry.get();
      if (pool != null) {
        pools.add(pool);
      }
    }
    return List.copyOf(pools);
  }

  /** Returns how long ago the oldest pool that is alive was made, or -1 if there is none. */
  static long oldestAgeNanos() {
    synchronized (ENTRIES) {
      for (Entry entry : ENTRIES) {
        if (!entry.refersTo(null)) {
          return System.nanoTime() - entry.madeAt;
        }
      }
    }
    return -1;
  }

  /** Detaches the observers of the pools that have been collected. */
  static void sweep() {
    for (Reference<?> gone = COLLECTED.poll(); gone != null; gone = COLLECTED.poll()) {
      ((Entry) gone).observers.close();
    }
  }

  static Engine engineOf(ManagedPool pool) {
    return pool instanceof MillraceExecutor executor
        ? executor.engine
        : ((MillraceScheduler) pool).engine;
  }

  private static List<Entry> entries() {
    synchronized (ENTRIES) {
      return List.copyOf(ENTRIES);
    }
  }

  /** A registered pool. It observes that pool, so as to leave the registry when that ends. */
  private static final class Entry extends WeakReference<ManagedPool> implements Observers.Cleanup {
    final Observers observers;
    final long madeAt = System.nanoTime();

    Entry(ManagedPool pool, Observers observers) {
      super(pool, COLLECTED);
      this.observers = observers;
    }

    @Override
    public void detached() {
      synchronized (ENTRIES) {
        ENTRIES.remove(this);
      }
    }
  }

  private static final class Subscriber implements Subscription {
    private final Function<ManagedPool, @Nullable PoolObserver> attach;
    private volatile boolean closed;

    Subscriber(Function<ManagedPool, @Nullable PoolObserver> attach) {
      this.attach = attach;
    }

    void attachTo(ManagedPool pool) {
      var events = engineOf(pool).events;
      events.attach(this, () -> attach.apply(pool));
      // Attach, then check; close() sets the flag, then detaches.
      if (closed) {
        events.observers.remove(this);
      }
    }

    @Override
    public void close() {
      closed = true;
      synchronized (ENTRIES) {
        SUBSCRIBERS.remove(this);
      }
      entries().forEach(entry -> entry.observers.remove(this));
    }
  }
}
