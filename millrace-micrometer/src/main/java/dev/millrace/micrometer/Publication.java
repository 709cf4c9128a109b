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
 * <p>A registry has one meter for a name and tags, whoever asks for it, so publications are shared
 * by all binders. Invariant: a publication is in {@link #OPEN}, and its meters are registered,
 * exactly while it has a feed. Both change under one lock, so that a pool which ends cannot remove
 * the meters of its successor.
 */
final class Publication {
  private record Address(MeterRegistry registry, Tags tags) {}

  /** Guarded by itself. It also keeps alive what the meters refer to weakly. */
  private static final Map<Address, Publication> OPEN = new HashMap<>();

  private final Address address;
  private final PoolGroup pools;
  private final PoolMeters meters;

  /** For each pool's id, a feed from each binder. Guarded by {@link #OPEN}. */
  private final Map<Long, List<Feed>> feeds = new HashMap<>();

  private Publication(Address address, Set<String> taken, ManagedPool first) {
    this.address = address;
    pools = new PoolGroup();
    pools.add(first);
    meters = PoolMeters.register(address.registry(), address.tags(), taken, pools);
  }

  /**
   * Publishes the pool until the observer that this returns is detached.
   *
   * @param taken the names of the gauges and counters that another party is known to publish
   */
  static PoolObserver join(MeterRegistry registry, Tags tags, Set<String> taken, ManagedPool pool) {
    Address address = new Address(registry, tags);
    synchronized (OPEN) {
      Publication publication = OPEN.get(address);
      if (publication == null) {
        publication = new Publication(address, taken, pool);
        OPEN.put(address, publication);
      }
      return publication.addFeed(pool);
    }
  }

  private Feed addFeed(ManagedPool pool) {
    pools.add(pool);
    Feed feed = new Feed(pool.id());
    List<Feed> ofPool = feeds.computeIfAbsent(pool.id(), id -> new ArrayList<>());
    ofPool.add(feed);
    ofPool.get(0).records = true;
    return feed;
  }

  private void removeFeed(Feed feed) {
    synchronized (OPEN) {
      List<Feed> ofPool = Objects.requireNonNull(feeds.get(feed.poolId));
      ofPool.remove(feed);
      feed.records = false;
      if (!ofPool.isEmpty()) {
        ofPool.get(0).records = true;
        return;
      }
      feeds.remove(feed.poolId);
      pools.remove(feed.poolId);
      if (feeds.isEmpty()) {
        OPEN.remove(address);
        meters.remove();
      }
    }
  }

  /** Brings one pool's samples, on behalf of one binder. */
  private final class Feed implements PoolObserver {
    final long poolId;

    /** True for just one feed of a pool. Written under {@link #OPEN}. */
    volatile boolean records;

    Feed(long poolId) {
      this.poolId = poolId;
    }

    @Override
    public void taskWaited(long nanos, int weight) {
      if (records) {
        meters.recordWait(nanos, weight);
      }
    }

    @Override
    public void taskRan(long nanos, int weight) {
      if (records) {
        meters.recordRun(nanos, weight);
      }
    }

    @Override
    public void detached() {
      try {
        pools.catchUp(poolId); // Outside the lock, since it asks the user's queue.
      } finally {
        removeFeed(this);
      }
    }
  }
}
