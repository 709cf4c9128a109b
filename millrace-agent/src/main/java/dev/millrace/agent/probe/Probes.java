package dev.millrace.agent.probe;

import dev.millrace.agent.guest.GuestPools;
import dev.millrace.internal.support.WeakIdentityMap;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Gives each pool a probe, and finds it again. It holds the pools weakly. */
public final class Probes {
  /** Empty for a pool that gets no probe, or has ended. */
  private final WeakIdentityMap<Optional<JdkProbe>> byPool = new WeakIdentityMap<>();

  private final Ticker ticker = new Ticker(this::forget);

  public void startTicks(ThreadFactory threads) {
    threads.newThread(ticker::run).start();
  }

  /** Called in the pool's constructor. */
  void add(ThreadPoolExecutor pool) {
    if (GuestPools.isMillrace(pool.getClass())) {
      byPool.put(pool, Optional.empty());
      ticker.addGuest(pool);
      GuestPools.observeCopyOf(pool.getClass());
    } else {
      add(pool, PoolMaker.ofNew(pool));
    }
  }

  private void add(ThreadPoolExecutor pool, PoolMaker maker) {
    JdkProbe probe = maker.isExempt() ? null : new JdkProbe(pool, maker);
    if (byPool.add(pool, Optional.ofNullable(probe)) && probe != null) {
      ticker.add(probe);
    }
  }

  @Nullable JdkProbe find(ThreadPoolExecutor pool) {
    Optional<JdkProbe> known = byPool.get(pool);
    return known == null ? null : known.orElse(null);
  }

  /** As {@link #find}, for a submitter. A pool that is older than the agent is added now. */
  @Nullable JdkProbe findOrAdd(ThreadPoolExecutor pool) {
    Optional<JdkProbe> known = byPool.get(pool);
    if (known != null) {
      return known.orElse(null);
    }
    add(pool, PoolMaker.ofSubmitter(pool));
    return find(pool);
  }

  /**
   * Drops a probe that gets no more ticks. It may hold a stack that no tick will read, whose
   * classes may hold the pool, and then the entry would never go.
   */
  private void forget(JdkProbe probe) {
    ThreadPoolExecutor pool = probe.pool.get();
    if (pool != null) {
      byPool.put(pool, Optional.empty());
    }
  }
}
