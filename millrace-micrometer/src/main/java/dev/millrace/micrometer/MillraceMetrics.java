package dev.millrace.micrometer;

import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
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

/**
 * Publishes pools as meters: the {@code executor.*} meters that Micrometer has for a JDK pool, and
 * under {@code millrace.*} the outcomes, histograms of wait and run time, the ages of the oldest
 * tasks and the sizing limit. Each has the pool's name in the tag {@code name}.
 *
 * <p>Live pools that have the same name and tags share one set of meters, which adds them up. The
 * set leaves the registry when the last of them terminates or is collected; meters never keep a
 * pool alive. A pool that several binders publish under the same name and tags is counted once.
 *
 * <p>It is thread-safe, and may be bound to several registries.
 */
public final class MillraceMetrics implements MeterBinder, AutoCloseable {
  private static final Set<String> OWN_TAGS = Set.of("name", "outcome", "kind", "le");

  private final Function<MeterRegistry, Subscription> subscribe;

  // Guarded by the list.
  private final List<Subscription> subscriptions = new ArrayList<>();
  private boolean closed;

  /** Makes a binder of all pools in this JVM, present and future. */
  public MillraceMetrics() {
    this(Tags.empty());
  }

  /**
   * Makes a binder of all pools, present and future, whose meters have further tags.
   *
   * @throws IllegalArgumentException if a tag's key is {@code name}, {@code outcome}, {@code kind}
   *     or {@code le}, which the meters use themselves
   */
  public MillraceMetrics(Iterable<Tag> tags) {
    Tags extra = checked(tags);
    subscribe =
        registry ->
            PoolRegistry.observeAll(
                pool -> Publication.join(registry, extra.and("name", pool.name()), pool));
  }

  /** Makes a binder of one pool. */
  public MillraceMetrics(ManagedPool pool) {
    this(pool, Objects.requireNonNull(pool, "pool").name(), Tags.empty());
  }

  /**
   * Makes a binder of one pool, under a name that need not be its own and with further tags.
   *
   * @throws IllegalArgumentException if the name is blank, or a tag's key is {@code name}, {@code
   *     outcome}, {@code kind} or {@code le}
   */
  public MillraceMetrics(ManagedPool pool, String name, Iterable<Tag> tags) {
    WeakReference<ManagedPool> weak = new WeakReference<>(Objects.requireNonNull(pool, "pool"));
    if (Objects.requireNonNull(name, "name").isBlank()) {
      throw new IllegalArgumentException("name must not be blank, but was \"" + name + "\"");
    }
    Tags all = checked(tags).and("name", name);
    subscribe =
        registry -> {
          ManagedPool live = weak.get();
          return live == null ? () -> {} : live.observe(Publication.join(registry, all, live));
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
   * @throws IllegalStateException if this binder is closed
   */
  @Override
  public void bindTo(MeterRegistry registry) {
    Objects.requireNonNull(registry, "registry");
    synchronized (subscriptions) {
      if (closed) {
        throw new IllegalStateException("This MillraceMetrics is closed. Make a new one.");
      }
      subscriptions.add(subscribe.apply(registry));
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
