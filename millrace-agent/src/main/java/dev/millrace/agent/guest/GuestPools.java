package dev.millrace.agent.guest;

import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import java.util.concurrent.ThreadPoolExecutor;

/** Watches the pools of the application's own Millrace. */
public final class GuestPools {
  private GuestPools() {}

  public static boolean isMillrace(Class<?> poolType) {
    for (Class<?> type = poolType; type != null; type = type.getSuperclass()) {
      if (type.getName().equals("dev.millrace.MillraceExecutor")
          || type.getName().equals("dev.millrace.MillraceScheduler")) {
        return true;
      }
    }
    return false;
  }

  public static WatchedPool watch(ThreadPoolExecutor pool) {
    return PoolRegistry.watch(pool.getClass().getName(), pool);
  }
}
