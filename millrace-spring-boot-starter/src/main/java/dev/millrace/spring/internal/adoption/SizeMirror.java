package dev.millrace.spring.internal.adoption;

import dev.millrace.WatchedPool;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.Subscription;
import java.util.List;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** Keeps the getters of a watched bean true when its pool is retuned. They read its own fields. */
record SizeMirror(ThreadPoolTaskExecutor bean) implements PoolObserver {
  static void attach(WatchedPool pool, ThreadPoolTaskExecutor bean) {
    SizeMirror mirror = new SizeMirror(bean);
    Subscription unused = pool.observe(mirror);
    mirror.settingsChanged(List.of()); // The settings have already been applied.
  }

  /** The setters would call the pool, and could undo a later change. */
  @Override
  public synchronized void settingsChanged(List<SettingsChange> changes) {
    if (SpringFields.read(bean, "executor", Object.class) instanceof ThreadPoolExecutor pool) {
      long keepAlive = Math.min(pool.getKeepAliveTime(TimeUnit.SECONDS), Integer.MAX_VALUE);
      SpringFields.write(bean, "corePoolSize", pool.getCorePoolSize());
      SpringFields.write(bean, "maxPoolSize", pool.getMaximumPoolSize());
      SpringFields.write(bean, "keepAliveSeconds", (int) keepAlive);
    }
  }
}
