package dev.millrace;

import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.JdkModules;
import dev.millrace.stats.PoolObserver;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.LogManager;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a pool's MXBean is registered.
 *
 * <p>Creating the platform's MBean server is slow, and starts java.util.logging before a program
 * may have configured it. The JDK does not announce that somebody else has created it, and an idle
 * pool must not poll for ever. So a pool is registered at once if the server exists. Otherwise a
 * daemon polls for the server, and creates it when a pool has waited for three seconds.
 *
 * <p>Invariant: while a pool waits, the daemon runs, unless it could not be started. The monitor of
 * {@link #WAITING} guards the set and {@link #polling}.
 */
final class BeanRegistrar {
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final long MAX_WAIT_NANOS = TimeUnit.SECONDS.toNanos(3);

  /** Oldest first. */
  private static final Set<Waiting> WAITING = new LinkedHashSet<>();

  private static boolean polling;
  private static volatile boolean serverSeen;

  private BeanRegistrar() {}

  /** A pool without a bean. It stops waiting when it terminates or is collected. */
  private static final class Waiting extends WeakReference<ManagedPool> implements PoolObserver {
    final long since = System.nanoTime();

    Waiting(ManagedPool pool) {
      super(pool);
    }

    @Override
    public void detached() {
      synchronized (WAITING) {
        WAITING.remove(this);
      }
    }
  }

  static void add(ManagedPool pool) {
    if (serverExists()) {
      registerWaiting();
      register(pool);
      return;
    }
    Waiting waiting = new Waiting(pool);
    synchronized (WAITING) {
      WAITING.add(waiting);
      if (!polling) {
        try {
          CleanThreadFactory.helper("millrace-jmx", BeanRegistrar::poll).start();
          polling = true;
        } catch (OutOfMemoryError | SecurityException noThread) {
          // The next pool tries again.
        }
      }
    }
    PoolRegistry.engineOf(pool).events.observers.add(waiting, waiting);
  }

  private static void poll() {
    while (true) {
      try {
        Thread.interrupted(); // Clears the flag, or parkNanos would return at once.
        LockSupport.parkNanos(POLL_NANOS);
        long waited;
        synchronized (WAITING) {
          Waiting oldest = oldest();
          if (oldest == null) {
            polling = false;
            return;
          }
          waited = System.nanoTime() - oldest.since;
        }
        if ((waited >= MAX_WAIT_NANOS || serverExists()) && HeapGuard.hasRoomToStartSubsystem()) {
          startLogging();
          ManagementFactory.getPlatformMBeanServer(); // If this throws, no pool has left the set.
          registerWaiting();
        }
      } catch (Throwable failure) {
        if (!HeapGuard.isOutOfMemory(failure)) {
          registerWaiting(); // Each pool logs why it has no bean.
        }
      }
    }
  }

  /**
   * Initializes the log manager. Creating the MBean server would do that under a lock, and deadlock
   * with another thread that is initializing a log manager which uses JMX.
   */
  private static void startLogging() {
    try {
      if (JdkModules.has("java.logging")) {
        LogManager.getLogManager();
      }
    } catch (LinkageError | RuntimeException broken) {
      // The registration reports it, if it matters there.
    }
  }

  private static void registerWaiting() {
    while (true) {
      ManagedPool pool;
      Waiting next;
      synchronized (WAITING) {
        next = oldest();
        if (next == null) {
          return;
        }
        WAITING.remove(next);
        pool = next.get();
      }
      if (pool != null) {
        register(pool);
      }
    }
  }

  /** Returns the oldest pool that has not been collected. Drops any older one that has. */
  private static @Nullable Waiting oldest() {
    assert Thread.holdsLock(WAITING);
    for (var all = WAITING.iterator(); all.hasNext(); all.remove()) {
      Waiting waiting = all.next();
      if (!waiting.refersTo(null)) {
        return waiting;
      }
    }
    return null;
  }

  /** If the pool has terminated meanwhile, its observers unregister the bean at once. */
  private static void register(ManagedPool pool) {
    EventDispatcher events = PoolRegistry.engineOf(pool).events;
    events.attach(BeanRegistrar.class, () -> PoolBean.register(pool));
  }

  /** Tells the platform's server from others by a bean that only it has. */
  private static boolean serverExists() {
    if (!serverSeen) {
      try {
        for (MBeanServer server : MBeanServerFactory.findMBeanServer(null)) {
          if (server.isRegistered(new ObjectName(ManagementFactory.RUNTIME_MXBEAN_NAME))) {
            serverSeen = true;
          }
        }
      } catch (MalformedObjectNameException | RuntimeException | LinkageError unknown) {
        // The pool waits its full time, and its registration reports what is wrong.
      }
    }
    return serverSeen;
  }
}
