package dev.millrace;

import dev.millrace.engine.Engine;
import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.jmx.BeanRegistrar;
import dev.millrace.engine.report.Observers;
import dev.millrace.engine.watch.ProbeEvents;
import dev.millrace.internal.support.JdkModules;
import dev.millrace.spi.PoolProbe;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SourceStatus;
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
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Every pool that has not yet terminated: Millrace's own, and the JDK's that it has been asked to
 * {@link #watch}. It holds them weakly, so one that is abandoned without a shutdown leaves too,
 * once it has no threads and has been garbage-collected.
 *
 * <pre>{@code
 * PoolRegistry.watch("common", ForkJoinPool.commonPool());
 * for (ManagedPool pool : PoolRegistry.pools()) {
 *   System.out.println(pool.name() + ": " + pool.stats().queued() + " queued");
 * }
 * }</pre>
 *
 * <p>It is thread-safe.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class PoolRegistry {
  /**
   * Its monitor guards it and both sets of subscribers. Adding a pool or a subscriber and copying
   * the others is one step, so each pool is shown to each subscriber exactly once.
   */
  private static final Set<Entry> ENTRIES = new LinkedHashSet<>();

  private static final Set<Subscriber<ManagedPool>> SUBSCRIBERS = new LinkedHashSet<>();
  private static final Set<Subscriber<WatchedPool>> WATCH_SUBSCRIBERS = new LinkedHashSet<>();
  private static final ReferenceQueue<ManagedPool> COLLECTED = new ReferenceQueue<>();

  /** The open tuners, oldest first. */
  static final List<Tuner> TUNERS = new CopyOnWriteArrayList<>();

  private static final boolean JMX =
      !"false".equalsIgnoreCase(System.getProperty("millrace.jmx"))
          && JdkModules.has("java.management");

  private PoolRegistry() {}

  /**
   * {@return Millrace's own pools, oldest first} It also detaches the observers of any that were
   * garbage-collected.
   */
  public static List<ManagedPool> pools() {
    sweep();
    return alive();
  }

  /**
   * Attaches an observer to each of Millrace's own pools, present and future.
   *
   * @param attach called once for each pool, and returns its observer or null. For a new pool that
   *     is on the constructing thread, before any task, and before a subclass's constructor has
   *     run. What it throws is logged.
   * @return a subscription whose {@code close} detaches all these observers
   */
  public static Subscription observeAll(Function<ManagedPool, @Nullable PoolObserver> attach) {
    Subscriber<ManagedPool> subscriber =
        new Subscriber<>(
            SUBSCRIBERS, attach, () -> entries().stream().map(entry -> entry.observers).toList());
    List<ManagedPool> present;
    synchronized (ENTRIES) {
      present = alive();
      SUBSCRIBERS.add(subscriber);
    }
    present.forEach(subscriber::attachTo);
    return subscriber;
  }

  /**
   * Shows a JDK pool in the console, the meters and the alarms, and lets its sizes be retuned. The
   * pool is held weakly, and gets no handler, thread factory or wrapper. A {@link Tuner} whose
   * document has this name tunes it before this returns.
   *
   * <p>A pool is watched only once. If it already is, this returns the same {@link WatchedPool},
   * which keeps its first name. For a pool that has terminated, it returns one that is closed.
   *
   * @param name one line of up to 200 characters that is not blank; other pools may have it too
   * @param pool a {@code ThreadPoolExecutor}, {@code ScheduledThreadPoolExecutor} or {@code
   *     ForkJoinPool}, or a subclass
   * @return the view of that pool; close it to stop watching
   * @throws IllegalArgumentException for any other executor, for one of Millrace's own pools, or
   *     for a bad name
   */
  public static WatchedPool watch(String name, ExecutorService pool) {
    return watchWith(name, pool, null);
  }

  /**
   * As {@link #watch(String, ExecutorService)}, with a probe that sees the pool's tasks.
   *
   * @param name as for the other method
   * @param pool as for the other method
   * @param probe reports what the pool's getters cannot; not used if the pool is watched already
   * @return the view of that pool; close it to stop watching
   * @throws IllegalArgumentException if the pool cannot be watched or the name is not valid
   */
  public static WatchedPool watch(String name, ExecutorService pool, PoolProbe probe) {
    return watchWith(name, pool, Objects.requireNonNull(probe, "probe"));
  }

  private static WatchedPool watchWith(
      String name, ExecutorService pool, @Nullable PoolProbe probe) {
    ConfigRules.checkName(name);
    if (Objects.requireNonNull(pool, "pool") instanceof ManagedPool own) {
      throw new IllegalArgumentException(
          "Pool \"%s\" cannot be watched: it is Millrace's own, and is registered already as \"%s\"."
              .formatted(name, own.name()));
    }
    WatchedPool.ALL.forEachCollected(WatchedPool::close);
    WatchedPool watched = new WatchedPool(name, pool, probe);
    if (watched.closeIfEnded()) {
      return watched;
    }
    List<Subscriber<WatchedPool>> subscribers;
    synchronized (ENTRIES) {
      WatchedPool present = WatchedPool.ALL.putIfAbsent(pool, watched);
      if (present != null) {
        return present;
      }
      subscribers = List.copyOf(WATCH_SUBSCRIBERS);
    }
    if (probe != null) {
      probe.reportTo(new ProbeEvents(watched.events));
    }
    TUNERS.forEach(tuner -> tuner.tuneNew(watched));
    subscribers.forEach(subscriber -> subscriber.attachTo(watched));
    return watched;
  }

  /** {@return the watched pools, oldest first} It also stops watching any that have ended. */
  public static List<WatchedPool> watched() {
    WatchedPool.ALL.forEachCollected(WatchedPool::close);
    return WatchedPool.ALL.copy().stream().filter(pool -> !pool.closeIfEnded()).toList();
  }

  /**
   * Attaches an observer to every watched pool, present and future.
   *
   * @param attach called once for each pool, and returns its observer or null. For a new pool that
   *     is on the thread that calls {@link #watch}. What it throws is logged.
   * @return a subscription whose {@code close} detaches all these observers
   */
  public static Subscription observeWatched(Function<WatchedPool, @Nullable PoolObserver> attach) {
    Subscriber<WatchedPool> subscriber =
        new Subscriber<>(
            WATCH_SUBSCRIBERS,
            attach,
            () -> WatchedPool.ALL.copy().stream().map(pool -> pool.events.observers).toList());
    List<WatchedPool> present;
    synchronized (ENTRIES) {
      present = WatchedPool.ALL.copy();
      WATCH_SUBSCRIBERS.add(subscriber);
    }
    present.stream().filter(pool -> !pool.closeIfEnded()).forEach(subscriber::attachTo);
    return subscriber;
  }

  /** {@return the status of each open {@link Tuner}'s source, oldest first} */
  public static List<SourceStatus> sources() {
    return TUNERS.stream().map(Tuner::status).toList();
  }

  /**
   * Adds a pool whose engine is in place. Asking a scheduler for it would load the executor too.
   */
  static void add(ManagedPool pool, Engine engine) {
    sweep();
    Entry entry = new Entry(pool, engine.events.observers);
    List<Subscriber<ManagedPool>> subscribers;
    synchronized (ENTRIES) {
      ENTRIES.add(entry);
      subscribers = new ArrayList<>(SUBSCRIBERS);
    }
    entry.observers.add(entry, entry);
    if (JMX) {
      Beans.poolAdded();
    }
    // Tuners go first, so that observers find the pool with its final settings.
    for (Tuner tuner : TUNERS) {
      tuner.tuneNew(pool);
    }
    for (Subscriber<ManagedPool> subscriber : subscribers) {
      subscriber.attachTo(pool);
    }
  }

  /** As {@link #pools}, but runs no observer's code. */
  private static List<ManagedPool> alive() {
    List<ManagedPool> pools = new ArrayList<>();
    for (Entry entry : entries()) {
      ManagedPool pool = entry.get();
      if (pool != null) {
        pools.add(pool);
      }
    }
    return List.copyOf(pools);
  }

  /** Returns the pools of both kinds, and runs no code of theirs or of an observer. */
  static List<RegisteredPool> registered() {
    List<RegisteredPool> pools = new ArrayList<>(alive());
    pools.addAll(WatchedPool.ALL.copy());
    return pools;
  }

  /** Detaches the observers of the pools that have been garbage-collected. */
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

  /**
   * What {@link BeanRegistrar} needs, as one class, since two lambdas would slow the first pool.
   */
  private static final class Beans implements Runnable, LongSupplier {
    static void poolAdded() {
      Beans beans = new Beans();
      BeanRegistrar.poolAdded(beans, beans);
    }

    @Override
    public long getAsLong() {
      synchronized (ENTRIES) {
        for (Entry entry : ENTRIES) {
          if (!entry.refersTo(null)) {
            return System.nanoTime() - entry.madeAt;
          }
        }
      }
      return -1;
    }

    @Override
    public void run() {
      observeAll(PoolBean::register);
    }
  }

  /** Attaches an observer to each pool of one type: Millrace's own, or the watched. */
  private static final class Subscriber<P extends RegisteredPool> implements Subscription {
    private final Set<Subscriber<P>> peers;
    private final Function<P, @Nullable PoolObserver> attach;
    private final Supplier<List<Observers>> observersOfAll;
    private volatile boolean closed;

    Subscriber(
        Set<Subscriber<P>> peers,
        Function<P, @Nullable PoolObserver> attach,
        Supplier<List<Observers>> observersOfAll) {
      this.peers = peers;
      this.attach = Objects.requireNonNull(attach, "attach");
      this.observersOfAll = observersOfAll;
    }

    void attachTo(P pool) {
      Supplier<@Nullable PoolObserver> observer = () -> attach.apply(pool);
      Observers observers;
      if (pool instanceof ManagedPool own) {
        observers = engineOf(own).events.observers;
        engineOf(own).events.attach(this, observer);
      } else {
        observers = ((WatchedPool) pool).events.observers;
        ((WatchedPool) pool).events.attach(this, observer);
      }
      // Attach, then check; close() sets the flag, then detaches.
      if (closed) {
        observers.remove(this);
      }
    }

    @Override
    public void close() {
      closed = true;
      synchronized (ENTRIES) {
        peers.remove(this);
      }
      observersOfAll.get().forEach(observers -> observers.remove(this));
    }
  }
}
