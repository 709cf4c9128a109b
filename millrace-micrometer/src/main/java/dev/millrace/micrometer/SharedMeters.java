package dev.millrace.micrometer;

import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.micrometer.internal.PoolGroup;
import dev.millrace.stats.PoolObserver;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One set of meters in one registry, and the pools that it stands for.
 *
 * <p>A registry has only one meter for a name and tags, so all binders share these instances. Each
 * pair of a binder and a pool is a {@link Binding}. Invariant: an instance is in {@link
 * #REGISTERED} exactly while it has a binding, and a meter is in the registry exactly while a bound
 * pool has it. Both change under one lock, so that a pool which ends cannot remove the meters of a
 * new pool of the same name.
 */
final class SharedMeters {
  private record Key(MeterRegistry registry, Tags tags) {}

  /** Guarded by itself. It also keeps each PoolGroup alive, since meters hold theirs weakly. */
  private static final Map<Key, SharedMeters> REGISTERED = new HashMap<>();

  private final Key key;
  private final PoolGroup pools = new PoolGroup();
  private final CommonMeters common;

  // Guarded by REGISTERED.
  private final Map<Long, Member> members = new HashMap<>();
  private int ownPools;

  /** Present while one of the pools is Millrace's own. */
  private @Nullable PoolMeters ownMeters;

  /**
   * A pool's meters, and a binding from each binder.
   *
   * @param own null for a watched pool
   */
  private record Member(
      long poolId, Set<CommonMeter> common, @Nullable PoolMeters own, List<Binding> bindings) {}

  private SharedMeters(Key key) {
    this.key = key;
    common = new CommonMeters(key.registry(), key.tags(), pools);
  }

  /**
   * Publishes the pool until the observer that this returns is detached. If the registry throws,
   * nothing is published.
   *
   * @param taken gives the names of the gauges and counters that other code has already registered
   */
  static PoolObserver join(
      MeterRegistry registry, Tags tags, Supplier<Set<String>> taken, RegisteredPool pool) {
    Key key = new Key(registry, tags);
    Set<CommonMeter> wanted = CommonMeter.of(pool);
    synchronized (REGISTERED) {
      SharedMeters shared =
          Objects.requireNonNullElseGet(REGISTERED.get(key), () -> new SharedMeters(key));
      Member member = shared.members.get(pool.id());
      if (member == null) {
        member = shared.addMember(pool, wanted, taken.get());
        REGISTERED.put(key, shared);
      }
      Binding binding = shared.new Binding(member);
      member.bindings().add(binding);
      member.bindings().get(0).recordsTo = member.own();
      return binding;
    }
  }

  private Member addMember(RegisteredPool pool, Set<CommonMeter> wanted, Set<String> taken) {
    pools.add(pool);
    try {
      common.acquire(wanted, taken);
      PoolMeters own = pool instanceof ManagedPool ? acquireOwnMeters(pool.id()) : null;
      Member member = new Member(pool.id(), wanted, own, new ArrayList<>());
      members.put(pool.id(), member);
      return member;
    } catch (RuntimeException refused) {
      common.release(wanted);
      pools.remove(pool.id());
      throw refused;
    }
  }

  private PoolMeters acquireOwnMeters(long poolId) {
    PoolMeters own =
        ownMeters != null ? ownMeters : PoolMeters.register(key.registry(), key.tags(), pools);
    ownMeters = own;
    ownPools++;
    own.breakdowns.addPool(poolId);
    return own;
  }

  private void removeBinding(Binding binding) {
    Member member = binding.member;
    synchronized (REGISTERED) {
      assert REGISTERED.get(key) == this : "meters that have a binding are not registered";
      member.bindings().remove(binding);
      binding.recordsTo = null;
      if (member.bindings().isEmpty()) {
        removeMember(member);
      } else {
        member.bindings().get(0).recordsTo = member.own();
      }
    }
  }

  private void removeMember(Member member) {
    members.remove(member.poolId());
    pools.remove(member.poolId());
    if (members.isEmpty()) {
      REGISTERED.remove(key);
    }
    common.release(member.common());
    PoolMeters own = member.own();
    if (own != null) {
      own.breakdowns.removePool(member.poolId());
      if (--ownPools == 0) {
        ownMeters = null;
        own.remove();
      }
    }
  }

  /** Observes one pool for one binder. */
  private final class Binding implements PoolObserver {
    final Member member;

    /**
     * Set for at most one binding of each pool, so that no sample counts twice. Written under
     * {@link #REGISTERED}.
     */
    volatile @Nullable PoolMeters recordsTo;

    Binding(Member member) {
      this.member = member;
    }

    @Override
    public void taskWaited(long nanos, int weight) {
      PoolMeters meters = recordsTo;
      if (meters != null) {
        meters.waits.record(nanos, weight);
      }
    }

    @Override
    public void taskRan(long nanos, int weight) {
      PoolMeters meters = recordsTo;
      if (meters != null) {
        meters.runs.record(nanos, weight);
      }
    }

    @Override
    public void detached() {
      try {
        // Outside the lock, since these call the user's queue.
        pools.refresh(member.poolId());
        PoolMeters own = member.own();
        if (own != null) {
          own.breakdowns.countLastTasks(member.poolId());
        }
      } finally {
        removeBinding(this);
      }
    }
  }
}
