package dev.millrace.micrometer;

import dev.millrace.ManagedPool;
import dev.millrace.stats.PoolObserver;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * One set of meters in one registry, and the pools that it stands for.
 *
 * <p>A registry has only one meter for a name and tags, so all binders share these instances. Each
 * pair of a binder and a pool is a {@link Binding}. Invariant: an instance is in {@link
 * #REGISTERED}, and its meters are in the registry, exactly while it has a binding. Both change
 * under one lock, so that a pool which ends cannot remove the meters of a new pool of the same
 * name.
 */
final class SharedMeters {
  private record Key(MeterRegistry registry, Tags tags) {}

  /** Guarded by itself. It also keeps each PoolGroup alive, since meters hold theirs weakly. */
  private static final Map<Key, SharedMeters> REGISTERED = new HashMap<>();

  private final Key key;
  private final PoolGroup pools;
  private final PoolMeters meters;

  /** For each pool's id, a binding from each binder. Guarded by {@link #REGISTERED}. */
  private final Map<Long, List<Binding>> bindings = new HashMap<>();

  private SharedMeters(Key key, Set<String> taken, ManagedPool first) {
    this.key = key;
    pools = new PoolGroup();
    pools.add(first);
    meters = PoolMeters.register(key.registry(), key.tags(), taken, pools);
  }

  /**
   * Publishes the pool until the observer that this returns is detached.
   *
   * @param taken the names of the gauges and counters that other code has already registered
   */
  static PoolObserver join(MeterRegistry registry, Tags tags, Set<String> taken, ManagedPool pool) {
    Key key = new Key(registry, tags);
    synchronized (REGISTERED) {
      SharedMeters shared = REGISTERED.get(key);
      if (shared == null) {
        shared = new SharedMeters(key, taken, pool);
        REGISTERED.put(key, shared);
      }
      return shared.addBinding(pool);
    }
  }

  private Binding addBinding(ManagedPool pool) {
    pools.add(pool);
    meters.breakdowns.addPool(pool.id());
    Binding binding = new Binding(pool.id());
    List<Binding> ofPool = bindings.computeIfAbsent(pool.id(), id -> new ArrayList<>());
    ofPool.add(binding);
    ofPool.get(0).records = true;
    return binding;
  }

  private void removeBinding(Binding binding) {
    synchronized (REGISTERED) {
      assert REGISTERED.get(key) == this : "meters that have a binding are not registered";
      List<Binding> ofPool = Objects.requireNonNull(bindings.get(binding.poolId));
      ofPool.remove(binding);
      binding.records = false;
      if (!ofPool.isEmpty()) {
        ofPool.get(0).records = true;
        return;
      }
      bindings.remove(binding.poolId);
      pools.remove(binding.poolId);
      meters.breakdowns.removePool(binding.poolId);
      if (bindings.isEmpty()) {
        REGISTERED.remove(key);
        meters.remove();
      }
    }
  }

  /** Observes one pool for one binder. */
  private final class Binding implements PoolObserver {
    final long poolId;

    /**
     * True for one binding of each pool, so that no sample counts twice. Written under {@link
     * #REGISTERED}.
     */
    volatile boolean records;

    Binding(long poolId) {
      this.poolId = poolId;
    }

    @Override
    public void taskWaited(long nanos, int weight) {
      if (records) {
        meters.waits.record(nanos, weight);
      }
    }

    @Override
    public void taskRan(long nanos, int weight) {
      if (records) {
        meters.runs.record(nanos, weight);
      }
    }

    @Override
    public void detached() {
      try {
        // Outside the lock, since these call the user's queue.
        pools.refresh(poolId);
        meters.breakdowns.countLastTasks(poolId);
      } finally {
        removeBinding(this);
      }
    }
  }
}
