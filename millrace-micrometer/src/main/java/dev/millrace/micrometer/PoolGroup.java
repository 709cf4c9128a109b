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
import org.jspecify.annotations.Nullable;

/**
 * The pools that share a name, read as one. It holds them weakly, and its counts keep what a pool
 * that has left had counted. It reads a pool under no lock.
 */
final class PoolGroup {
  /** A pool, and how much of each of its tallies is in the totals. */
  private record Member(WeakReference<ManagedPool> pool, Map<Tally, Long> seen) {}

  private final Map<Long, Member> members = new ConcurrentHashMap<>(2);

  /** Guarded by this, as is each member's map. */
  private final Map<Tally, Long> totals = new EnumMap<>(Tally.class);

  /** Adds the pool, unless it is a member. */
  void add(ManagedPool pool) {
    members.putIfAbsent(
        pool.id(), new Member(new WeakReference<>(pool), new EnumMap<>(Tally.class)));
  }

  /** Forgets the pool. What it has counted since it was last read is lost, so catch up first. */
  void remove(long poolId) {
    members.remove(poolId);
  }

  /** Brings the totals up to date with one member. */
  void catchUp(long poolId) {
    catchUp(Objects.requireNonNull(members.get(poolId)), Tally.values());
  }

  private void catchUp(Member member, Tally... tallies) {
    ManagedPool pool = member.pool().get();
    if (pool != null) {
      PoolStats stats = pool.stats();
      for (Tally tally : tallies) {
        advance(member, tally, tally.read(pool, stats));
      }
    }
  }

  private synchronized void advance(Member member, Tally tally, long count) {
    long growth = count - member.seen().getOrDefault(tally, 0L);
    if (growth > 0) { // It is negative if a later reading came first.
      member.seen().put(tally, count);
      totals.merge(tally, growth, Long::sum);
    }
  }

  long count(Tally tally) {
    members.values().forEach(member -> catchUp(member, tally));
    synchronized (this) {
      return totals.getOrDefault(tally, 0L);
    }
  }

  double sum(ToDoubleFunction<ManagedPool> figure) {
    return each(figure).sum();
  }

  double max(ToDoubleFunction<ManagedPool> figure) {
    return each(figure).max().orElse(0);
  }

  private DoubleStream each(ToDoubleFunction<ManagedPool> figure) {
    return members.values().stream()
        .map(PoolGroup::poolOrSweep)
        .filter(Objects::nonNull)
        .mapToDouble(figure);
  }

  private static @Nullable ManagedPool poolOrSweep(Member member) {
    ManagedPool pool = member.pool().get();
    if (pool == null) {
      // No thread watches for collected pools: their observers are detached when the pools are
      // next listed.
      var unused = PoolRegistry.pools();
    }
    return pool;
  }
}
