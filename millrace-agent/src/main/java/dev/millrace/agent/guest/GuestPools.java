package dev.millrace.agent.guest;

import dev.millrace.WatchedPool;
import dev.millrace.agent.support.EarlyEvents;
import dev.millrace.internal.support.WeakIdentityMap;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.util.Objects;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;

/** Recognises and watches the pools of the application's own Millrace. */
public final class GuestPools {
  /** The {@code ManagedPool} of each copy whose registry tells us of its pools. */
  private static final WeakIdentityMap<Boolean> COPIES = new WeakIdentityMap<>();

  /** The events of each pool that is not watched yet. They may refer to it, so it holds them. */
  private static final WeakIdentityMap<Reference<EarlyEvents>> EVENTS = new WeakIdentityMap<>();

  private GuestPools() {}

  /** Returns whether a class of pool is Millrace's, of any copy. It loads no class. */
  public static boolean isMillrace(Class<?> poolType) {
    return GuestPool.apiOf(poolType) != null;
  }

  /**
   * Has the pools of this class's copy of Millrace observed from before their first task, including
   * one that is being constructed. A subscription would hold the guest's loader, so none is kept.
   */
  public static void observeCopyOf(Class<?> poolType) {
    Class<?> api = Objects.requireNonNull(GuestPool.apiOf(poolType), "not a pool of Millrace's");
    if (!COPIES.add(api, true)) {
      return;
    }
    ClassLoader loader = api.getClassLoader();
    try {
      Class<?>[] observer = {loader.loadClass(api.getPackageName() + ".stats.PoolObserver")};
      Function<Object, Object> attach =
          pool -> {
            EarlyEvents events = new EarlyEvents();
            EVENTS.put(pool, new WeakReference<>(events));
            return Proxy.newProxyInstance(loader, observer, new GuestObserver(events));
          };
      loader
          .loadClass(api.getPackageName() + ".PoolRegistry")
          .getMethod("observeAll", Function.class)
          .invoke(null, attach);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("The application's Millrace does not list its pools", e);
    }
  }

  /** Returns whether a pool that is not watched yet has entered the registry of its copy. */
  public static boolean isReady(ThreadPoolExecutor pool) {
    return EVENTS.get(pool) != null;
  }

  /** Watches a pool that {@link #isReady}, under the name that it has. */
  public static WatchedPool watch(ThreadPoolExecutor pool) {
    EarlyEvents kept = Objects.requireNonNull(EVENTS.get(pool), "not ready").get();
    EarlyEvents events = kept == null ? new EarlyEvents() : kept; // Null once it has terminated.
    WatchedPool watched = new GuestProbe(new GuestPool(pool)).watch(pool, events);
    EVENTS.remove(pool);
    return watched;
  }
}
