package dev.millrace;

import dev.millrace.engine.jmx.WeakBean;
import dev.millrace.engine.report.Observers;
import dev.millrace.internal.support.Text;
import dev.millrace.settings.SettingsException;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolMXBean;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.TaskTimes;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.management.InstanceAlreadyExistsException;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.StandardMBean;

/** One pool's MXBean. The server holds it, so it holds the pool weakly. */
final class PoolBean implements PoolMXBean {
  private final WeakReference<ManagedPool> pool;

  private PoolBean(ManagedPool pool) {
    this.pool = new WeakReference<>(pool);
  }

  /** Registers a pool's bean, and returns the observer that will unregister it. */
  static PoolObserver register(ManagedPool pool) {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    StandardMBean bean = new StandardMBean(new PoolBean(pool), PoolMXBean.class, true);
    String name =
        "dev.millrace:type=Pool,name=" + ObjectName.quote(pool.name()) + ",id=" + pool.id();
    try {
      for (int copy = 1; ; copy++) {
        try {
          ObjectName full = new ObjectName(copy == 1 ? name : name + ",copy=" + copy);
          return canBeUnloaded()
              ? WeakBean.register(server, bean, full)
              : new Registration(server, server.registerMBean(bean, full).getObjectName());
        } catch (InstanceAlreadyExistsException taken) {
          // A copy of Millrace in another class loader has given a pool the same name and id.
        }
      }
    } catch (JMException e) {
      throw new IllegalStateException("Could not register " + name, e);
    }
  }

  /** Returns false if Millrace is on the class path or module path, and so stays in any case. */
  private static boolean canBeUnloaded() {
    ClassLoader ours = PoolBean.class.getClassLoader();
    return ours != null && ours != ClassLoader.getSystemClassLoader();
  }

  private record Registration(MBeanServer server, ObjectName name) implements Observers.Cleanup {
    @Override
    public void detached() {
      try {
        server.unregisterMBean(name);
      } catch (InstanceNotFoundException gone) {
        // Somebody else has unregistered it.
      } catch (JMException e) {
        throw new IllegalStateException("Could not unregister " + name, e);
      }
    }
  }

  private ManagedPool pool() {
    ManagedPool alive = pool.get();
    if (alive == null) {
      PoolRegistry.sweep();
      throw new IllegalStateException("The pool was abandoned, and has been garbage-collected.");
    }
    return alive;
  }

  @Override
  public PoolStats getStats() {
    return pool().stats();
  }

  @Override
  public int getThreads() {
    return getStats().threads();
  }

  @Override
  public int getActiveThreads() {
    return getStats().activeThreads();
  }

  @Override
  public int getQueued() {
    return getStats().queued();
  }

  @Override
  public long getCompleted() {
    return PoolRegistry.engineOf(pool()).snapshots().completedTasks();
  }

  @Override
  public long getFailed() {
    return getStats().failed();
  }

  @Override
  public long getRejected() {
    return getStats().rejected();
  }

  @Override
  public double getMeanWaitMillis() {
    TaskTimes times = pool().times();
    return meanMillis(times.waitTotal(), times.waitCount());
  }

  @Override
  public double getMeanRunMillis() {
    TaskTimes times = pool().times();
    return meanMillis(times.runTotal(), times.runCount());
  }

  private static double meanMillis(Duration total, long count) {
    return count == 0 ? 0 : total.dividedBy(count).toNanos() / 1e6;
  }

  @Override
  public long getOldestQueuedMillis() {
    return pool().oldestQueuedAge().toMillis();
  }

  @Override
  public long getOldestRunningMillis() {
    List<RunningTask> running = pool().runningTasks(false);
    return running.isEmpty() ? 0 : running.get(0).age().toMillis();
  }

  @Override
  public int getThreadLimit() {
    return pool().sizingAdvice().limit();
  }

  @Override
  public String getSizingAdvice() {
    return pool().sizingAdvice().explanation();
  }

  @Override
  public List<LaneStats> getLanes() {
    return pool().lanes();
  }

  @Override
  public Map<String, String> getSettings() {
    return pool().settings().asMap();
  }

  @Override
  public List<String> dumpRunningTasks() {
    return pool().runningTasks(true).stream().map(PoolBean::describe).toList();
  }

  /**
   * Names the task by its class, since a stuck task may hold the lock that its {@code toString}
   * needs.
   */
  private static String describe(RunningTask running) {
    StringBuilder text = new StringBuilder();
    text.append('"').append(Text.oneLine(running.thread())).append("\" has run ");
    text.append(running.task().getClass().getName());
    text.append(" for ").append(running.age().toMillis()).append(" ms");
    running.stack().forEach(frame -> text.append("\n    at ").append(frame));
    return text.toString();
  }

  private static String describe(KindStats kind) {
    TaskTimes times = kind.times();
    StringBuilder text = new StringBuilder(kind.isLane() ? "Lane " : "Kind ");
    text.append(
        String.format(
            Locale.ROOT,
            "\"%s\"%s: %d queued, %d running, %d completed, %d failed, mean wait %.1f ms, mean run %.1f ms",
            Text.oneLine(kind.name()),
            kind.heldBack() ? " (held back)" : "",
            kind.queued(),
            kind.running(),
            kind.completed(),
            kind.failed(),
            meanMillis(times.waitTotal(), times.waitCount()),
            meanMillis(times.runTotal(), times.runCount())));
    kind.submitter().forEach(frame -> text.append("\n    at ").append(frame));
    return text.toString();
  }

  @Override
  public List<String> dumpKinds() {
    return pool().kinds().stream().map(PoolBean::describe).toList();
  }

  @Override
  public List<String> retune(String changes) {
    try {
      return pool().retune("JMX", changes).stream().map(SettingsChange::toString).toList();
    } catch (SettingsException refusal) {
      // A remote client has none of our classes, so this must not be the cause either.
      throw new IllegalArgumentException(refusal.getMessage());
    }
  }
}
