package dev.millrace.agent.probe;

import dev.millrace.agent.guest.GuestPools;
import dev.millrace.agent.support.Messages;
import dev.millrace.internal.support.WeakIdentityMap;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Gives each pool a probe, and finds it again. It holds the pools weakly. */
public final class Probes {
  /** A probe takes about 10 KB, which would speed the end of an application that leaks pools. */
  static final int MAX_PROBES = 2_000;

  /** Empty for a pool that gets no probe, or has ended. */
  private final WeakIdentityMap<Optional<JdkProbe>> byPool = new WeakIdentityMap<>();

  private final Ticker ticker = new Ticker(this::forget, byPool::purge);
  private final Semaphore room = new Semaphore(MAX_PROBES);
  private final AtomicBoolean fullReported = new AtomicBoolean();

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
    if (maker.isExempt() || !takeRoom(maker)) {
      byPool.add(pool, Optional.empty());
      return;
    }
    boolean added = false;
    try {
      JdkProbe probe = new JdkProbe(pool, maker);
      if (byPool.add(pool, Optional.of(probe))) {
        ticker.add(probe);
        added = true;
      }
    } finally {
      if (!added) {
        room.release();
      }
    }
  }

  private boolean takeRoom(PoolMaker maker) {
    boolean taken = room.tryAcquire();
    if (!taken && !fullReported.getAndSet(true)) {
      Messages.print(
          "A new pool of "
              + maker.name()
              + " is not watched, since "
              + MAX_PROBES
              + " pools are. Does the application leak pools? This is said once.");
    }
    return taken;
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
   * classes may hold the pool or a class loader. It is called once for each probe.
   */
  private void forget(JdkProbe probe) {
    ThreadPoolExecutor pool = probe.pool.get();
    if (pool != null) {
      byPool.put(pool, Optional.empty());
    }
    room.release();
  }
}
