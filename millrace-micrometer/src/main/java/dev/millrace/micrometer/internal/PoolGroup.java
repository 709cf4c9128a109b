package dev.millrace.micrometer.internal;

import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.stats.PoolStats;
import java.lang.ref.WeakReference;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pools that share a name, read as one. It holds them weakly, and never reads one under a lock.
 * The totals keep the counts of pools that have been removed, so they never decrease.
 */
public final class PoolGroup {
  /** A pool, and how much of each of its counters is in the totals. */
  private record Member(WeakReference<RegisteredPool> pool, Map<PoolCounter, Long> seen) {}

  private final Map<Long, Member> members = new ConcurrentHashMap<>(2);

  /** Guarded by this, as is each member's map. */
  private final Map<PoolCounter, Long> totals = new EnumMap<>(PoolCounter.class);

  /** Adds the pool, unless it is a member. */
  public void add(RegisteredPool pool) {
    members.putIfAbsent(
        pool.id(), new Member(new WeakReference<>(pool), new EnumMap<>(PoolCounter.class)));
  }

  /** Forgets the pool. What it has counted since it was last read is lost, so refresh first. */
  public void remove(long poolId) {
    members.remove(poolId);
  }

  /** Brings the totals up to date with one member. */
  public void refresh(long poolId) {
    refresh(Objects.requireNonNull(members.get(poolId)), PoolCounter.values());
  }

  private void refresh(Member member, PoolCounter... counters) {
    RegisteredPool pool = member.pool().get();
    if (pool instanceof ManagedPool own) {
      PoolStats stats = own.stats();
      for (PoolCounter counter : counters) {
        advance(member, counter, counter.read(own, stats));
      }
    } else if (pool instanceof WatchedPool watched
        && List.of(counters).contains(PoolCounter.COMPLETED)) {
      watched.stats().completed().ifPresent(count -> advance(member, PoolCounter.COMPLETED, count));
    }
  }

  private synchronized void advance(Member member, PoolCounter counter, long count) {
    long growth = count - member.seen().getOrDefault(counter, 0L);
    if (growth > 0) { // It is negative if another thread has applied a newer reading.
      member.seen().put(counter, count);
      totals.merge(counter, growth, Long::sum);
    }
  }

  public long count(PoolCounter counter) {
    members.values().forEach(member -> refresh(member, counter));
    synchronized (this) {
      return totals.getOrDefault(counter, 0L);
    }
  }

  /** As {@link #max}, it leaves out the pools whose figure is NaN, and is NaN if all are. */
  public double sum(ToDoubleFunction<RegisteredPool> figure) {
    return each(figure).reduce(Double::sum).orElse(Double.NaN);
  }

  public double max(ToDoubleFunction<RegisteredPool> figure) {
    return each(figure).max().orElse(Double.NaN);
  }

  private DoubleStream each(ToDoubleFunction<RegisteredPool> figure) {
    return alive().mapToDouble(figure).filter(value -> !Double.isNaN(value));
  }

  /** Returns the members that are Millrace's own and have not been collected. */
  public Stream<ManagedPool> own() {
    return alive().filter(ManagedPool.class::isInstance).map(ManagedPool.class::cast);
  }

  private Stream<RegisteredPool> alive() {
    return members.values().stream().map(PoolGroup::poolIfAlive).filter(Objects::nonNull);
  }

  /** Returns one of Millrace's own members, unless it has been collected or is the only one. */
  public @Nullable ManagedPool oneOfSeveral(long poolId) {
    RegisteredPool pool = Objects.requireNonNull(members.get(poolId)).pool().get();
    return members.size() > 1 && pool instanceof ManagedPool own ? own : null;
  }

  private static @Nullable RegisteredPool poolIfAlive(Member member) {
    RegisteredPool pool = member.pool().get();
    if (pool == null) {
      // No thread watches for collected pools: their observers are detached when the pools are
      // next listed.
      var unused = PoolRegistry.pools();
    }
    return pool;
  }
}
