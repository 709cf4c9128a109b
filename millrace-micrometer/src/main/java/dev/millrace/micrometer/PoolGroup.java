package dev.millrace.micrometer;

import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import dev.millrace.stats.PoolStats;
import java.lang.ref.WeakReference;
import java.util.EnumMap;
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
final class PoolGroup {
  /** A pool, and how much of each of its counters is in the totals. */
  private record Member(WeakReference<ManagedPool> pool, Map<PoolCounter, Long> seen) {}

  private final Map<Long, Member> members = new ConcurrentHashMap<>(2);

  /** Guarded by this, as is each member's map. */
  private final Map<PoolCounter, Long> totals = new EnumMap<>(PoolCounter.class);

  /** Adds the pool, unless it is a member. */
  void add(ManagedPool pool) {
    members.putIfAbsent(
        pool.id(), new Member(new WeakReference<>(pool), new EnumMap<>(PoolCounter.class)));
  }

  /** Forgets the pool. What it has counted since it was last read is lost, so refresh first. */
  void remove(long poolId) {
    members.remove(poolId);
  }

  /** Brings the totals up to date with one member. */
  void refresh(long poolId) {
    refresh(Objects.requireNonNull(members.get(poolId)), PoolCounter.values());
  }

  private void refresh(Member member, PoolCounter... counters) {
    ManagedPool pool = member.pool().get();
    if (pool != null) {
      PoolStats stats = pool.stats();
      for (PoolCounter counter : counters) {
        advance(member, counter, counter.read(pool, stats));
      }
    }
  }

  private synchronized void advance(Member member, PoolCounter counter, long count) {
    long growth = count - member.seen().getOrDefault(counter, 0L);
    if (growth > 0) { // It is negative if another thread has applied a newer reading.
      member.seen().put(counter, count);
      totals.merge(counter, growth, Long::sum);
    }
  }

  long count(PoolCounter counter) {
    members.values().forEach(member -> refresh(member, counter));
    synchronized (this) {
      return totals.getOrDefault(counter, 0L);
    }
  }

  double sum(ToDoubleFunction<ManagedPool> figure) {
    return each(figure).sum();
  }

  double max(ToDoubleFunction<ManagedPool> figure) {
    return each(figure).max().orElse(0);
  }

  private DoubleStream each(ToDoubleFunction<ManagedPool> figure) {
    return alive().mapToDouble(figure);
  }

  /** Returns the members that have not been collected. */
  Stream<ManagedPool> alive() {
    return members.values().stream().map(PoolGroup::poolIfAlive).filter(Objects::nonNull);
  }

  /** Returns the member, unless it has been collected or is the only one. */
  @Nullable ManagedPool oneOfSeveral(long poolId) {
    return members.size() > 1 ? Objects.requireNonNull(members.get(poolId)).pool().get() : null;
  }

  private static @Nullable ManagedPool poolIfAlive(Member member) {
    ManagedPool pool = member.pool().get();
    if (pool == null) {
      // No thread watches for collected pools: their observers are detached when the pools are
      // next listed.
      var unused = PoolRegistry.pools();
    }
    return pool;
  }
}
