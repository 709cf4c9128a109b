package dev.millrace.engine.jmx;

import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.JdkModules;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.logging.LogManager;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;

/**
 * Decides when a pool's MXBean is registered.
 *
 * <p>Creating the platform's MBean server is slow, and starts java.util.logging before a program
 * may have configured it. The JDK does not announce that somebody else has created it, and an idle
 * pool must not poll for ever. So a pool is registered at once if the server exists. Otherwise a
 * daemon polls for the server, and creates it when a pool has waited for three seconds.
 *
 * <p>Invariant: while a pool has no bean, the daemon runs, unless it could not be started. The
 * class's monitor guards {@link #polling}.
 */
public final class BeanRegistrar implements Runnable {
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final long MAX_WAIT_NANOS = TimeUnit.SECONDS.toNanos(3);

  private static final AtomicBoolean SUBSCRIBED = new AtomicBoolean();
  private static boolean polling;

  private final Runnable registerBeans;
  private final LongSupplier oldestAgeNanos;

  private BeanRegistrar(Runnable registerBeans, LongSupplier oldestAgeNanos) {
    this.registerBeans = registerBeans;
    this.oldestAgeNanos = oldestAgeNanos;
  }

  /**
   * Called once a new pool is in the registry.
   *
   * @param registerBeans gives every pool a bean, now and from now on
   * @param oldestAgeNanos gives the age of the oldest pool that is alive, or -1 if there is none
   */
  public static void poolAdded(Runnable registerBeans, LongSupplier oldestAgeNanos) {
    if (SUBSCRIBED.get()) {
      return;
    }
    if (serverExists()) {
      subscribe(registerBeans);
    } else {
      startPolling(new BeanRegistrar(registerBeans, oldestAgeNanos));
    }
  }

  private static void subscribe(Runnable registerBeans) {
    if (SUBSCRIBED.compareAndSet(false, true)) {
      try {
        registerBeans.run(); // It calls JMX listeners, so under no lock.
      } catch (VirtualMachineError noHeapOrStack) {
        SUBSCRIBED.set(false);
        throw noHeapOrStack;
      }
    }
  }

  private static synchronized void startPolling(BeanRegistrar poller) {
    if (!polling) {
      try {
        CleanThreadFactory.helper("millrace-jmx", poller).start();
        polling = true;
      } catch (OutOfMemoryError | SecurityException noThread) {
        // The next pool tries again.
      }
    }
  }

  /** Polls for the server. */
  @Override
  public void run() {
    while (true) {
      try {
        Thread.interrupted(); // Clears the flag, or parkNanos would return at once.
        LockSupport.parkNanos(POLL_NANOS);
        long waited;
        synchronized (BeanRegistrar.class) {
          waited = oldestAgeNanos.getAsLong();
          if (SUBSCRIBED.get() || waited < 0) {
            polling = false;
            return;
          }
        }
        if ((waited >= MAX_WAIT_NANOS || serverExists()) && HeapGuard.hasRoomToStartSubsystem()) {
          startLogging();
          ManagementFactory.getPlatformMBeanServer(); // If the heap fills now, all go on waiting.
          subscribe(registerBeans);
        }
      } catch (Throwable failure) {
        if (!HeapGuard.isOutOfMemory(failure)) {
          subscribe(registerBeans); // Each pool logs why it has no bean.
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

  /** Tells the platform's server from others by a bean that only it has. */
  private static boolean serverExists() {
    try {
      for (MBeanServer server : MBeanServerFactory.findMBeanServer(null)) {
        if (server.isRegistered(new ObjectName(ManagementFactory.RUNTIME_MXBEAN_NAME))) {
          return true;
        }
      }
    } catch (MalformedObjectNameException | RuntimeException | LinkageError unknown) {
      // The pool waits its full time, and its registration reports what is wrong.
    }
    return false;
  }
}
