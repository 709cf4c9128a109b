package dev.millrace.micrometer;

import dev.millrace.PoolRegistry;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.Subscription;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Publishes pools as meters: the {@code executor.*} meters that Micrometer has for a JDK pool, and
 * under {@code millrace.*} the outcomes, histograms of wait and run time, the ages of the oldest
 * tasks and the sizing limit. Each has the pool's name in the tag {@code name}.
 *
 * <pre>{@code
 * void publishAllPools(MeterRegistry registry) {
 *   new MillraceMetrics().bindTo(registry);
 * }
 * }</pre>
 *
 * <p>A {@link WatchedPool} has those of the meters whose values it can give. Any that other code,
 * such as Spring Boot, has already registered under its name are left to that code.
 *
 * <p>{@code millrace.settings.overrides} counts a pool's settings that were given by hand. A binder
 * that is not of one pool also has {@code millrace.settings.refused}: how many of this JVM's {@link
 * PoolRegistry#sources} have had their latest settings refused.
 *
 * <p>The 32 busiest {@linkplain dev.millrace.Lane lanes} and the 10 busiest {@linkplain
 * dev.millrace.stats.KindStats kinds of task} have meters too, with the tag {@code lane} or {@code
 * kind}, and the rest are added up as {@code (other)}. These are registered when the gauge {@code
 * millrace.lanes} or {@code millrace.kinds} is read, as it is by a scrape.
 *
 * <p>Live pools that have the same name and tags share one set of meters, which adds them up. The
 * set leaves the registry when the last of them terminates or is garbage-collected; meters never
 * keep a pool alive. A pool that several binders publish under the same name and tags is counted
 * once.
 *
 * <p>It is thread-safe, and may be bound to several registries.
 */
public final class MillraceMetrics implements MeterBinder, AutoCloseable {
  private static final Set<String> OWN_TAGS = Set.of("name", "outcome", "kind", "within");

  private final Function<Target, Subscription> subscribe;

  // Guarded by the list.
  private final List<Subscription> subscriptions = new ArrayList<>();
  private boolean closed;

  /** A registry that this binder is bound to. */
  private record Target(MeterRegistry registry, ExistingMeters existing) {
    PoolObserver publish(RegisteredPool pool, String name, Tags tags) {
      // A watched pool is older than its registration, so others may have published it meanwhile.
      Supplier<Set<String>> taken =
          () ->
              (pool instanceof WatchedPool ? new ExistingMeters(registry) : existing)
                  .namesFor(name, tags);
      return SharedMeters.join(registry, tags.and("name", name), taken, pool);
    }
  }

  /** Makes a binder of all pools in this JVM, present and future. */
  public MillraceMetrics() {
    this(Tags.empty());
  }

  /**
   * Makes a binder of all pools, present and future, whose meters have further tags.
   *
   * @param tags added to every meter
   * @throws IllegalArgumentException if a tag's key is {@code name}, {@code outcome}, {@code kind}
   *     or {@code within}, which the meters use themselves
   */
  public MillraceMetrics(Iterable<Tag> tags) {
    this(pool -> true, checked(tags));
  }

  /**
   * Makes a binder of the pools, present and future, that pass a test.
   *
   * @param scope called once for each pool and registry; for a new pool while it is being
   *     constructed, or within {@link PoolRegistry#watch}
   */
  public MillraceMetrics(Predicate<? super RegisteredPool> scope) {
    this(Objects.requireNonNull(scope, "scope"), Tags.empty());
  }

  @SuppressWarnings("NullAway") // On Java 17 it cannot see that observeAll takes a null observer.
  private MillraceMetrics(Predicate<? super RegisteredPool> scope, Tags tags) {
    subscribe =
        target -> {
          Function<RegisteredPool, @Nullable PoolObserver> attach =
              pool -> scope.test(pool) ? target.publish(pool, pool.name(), tags) : null;
          List<Subscription> all =
              List.of(
                  RefusalGauge.join(target.registry(), tags),
                  PoolRegistry.observeAll(attach::apply),
                  PoolRegistry.observeWatched(attach::apply));
          return () -> all.forEach(Subscription::close);
        };
  }

  /**
   * Makes a binder of one pool.
   *
   * @param pool a Millrace pool or a {@link WatchedPool}; held weakly
   */
  public MillraceMetrics(RegisteredPool pool) {
    this(pool, Objects.requireNonNull(pool, "pool").name(), Tags.empty());
  }

  /**
   * Makes a binder of one pool, under a name that need not be its own and with further tags.
   *
   * @param pool a Millrace pool or a {@link WatchedPool}; held weakly
   * @param name the value of the tag {@code name}
   * @param tags added to every meter
   * @throws IllegalArgumentException if the name is blank, or a tag's key is {@code name}, {@code
   *     outcome}, {@code kind} or {@code within}
   */
  public MillraceMetrics(RegisteredPool pool, String name, Iterable<Tag> tags) {
    WeakReference<RegisteredPool> weak = new WeakReference<>(Objects.requireNonNull(pool, "pool"));
    if (Objects.requireNonNull(name, "name").isBlank()) {
      throw new IllegalArgumentException("name must not be blank, but was \"" + name + "\"");
    }
    Tags extra = checked(tags);
    subscribe =
        target -> {
          RegisteredPool live = weak.get();
          return live == null ? () -> {} : live.observe(target.publish(live, name, extra));
        };
  }

  private static Tags checked(Iterable<Tag> tags) {
    Tags copy = Tags.of(Objects.requireNonNull(tags, "tags"));
    for (Tag tag : copy) {
      if (OWN_TAGS.contains(tag.getKey())) {
        throw new IllegalArgumentException(
            "The meters set the tag \"" + tag.getKey() + "\" themselves. Choose another key.");
      }
    }
    return copy;
  }

  /**
   * Registers the meters.
   *
   * @param registry has the meters until this binder is closed or their pools end
   * @throws IllegalStateException if this binder is closed
   */
  @Override
  public void bindTo(MeterRegistry registry) {
    Objects.requireNonNull(registry, "registry");
    synchronized (subscriptions) {
      if (closed) {
        throw new IllegalStateException("This MillraceMetrics is closed. Make a new one.");
      }
      try (ExistingMeters existing = new ExistingMeters(registry)) {
        subscriptions.add(subscribe.apply(new Target(registry, existing)));
      }
    }
  }

  /** Takes the meters out of every registry, and stops following new pools. The pools run on. */
  @Override
  public void close() {
    synchronized (subscriptions) {
      closed = true;
      subscriptions.forEach(Subscription::close);
      subscriptions.clear();
    }
  }
}
