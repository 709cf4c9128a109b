package shop;

import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;

/** Loads {@link Plugin} in a class loader of its own, as an application server would. */
public final class Plugins {
  private static final ExecutorService SHARED = Executors.newFixedThreadPool(1);
  private static Object plugin;
  private static WeakReference<ClassLoader> loader;

  private Plugins() {}

  static void deploy() throws Exception {
    ((ThreadPoolExecutor) SHARED).prestartAllCoreThreads();
    URL classes = Plugins.class.getProtectionDomain().getCodeSource().getLocation();
    URLClassLoader own = new URLClassLoader(new URL[] {classes}, null);
    loader = new WeakReference<>(own);
    Thread.currentThread().setContextClassLoader(own);
    try {
      plugin =
          own.loadClass("shop.Plugin").getConstructor(ExecutorService.class).newInstance(SHARED);
    } finally {
      Thread.currentThread().setContextClassLoader(Plugins.class.getClassLoader());
    }
  }

  /** Its pool is garbage before the agent has had a tick in which to watch it. */
  static void runBriefly() throws Exception {
    URL classes = Plugins.class.getProtectionDomain().getCodeSource().getLocation();
    URLClassLoader own = new URLClassLoader(new URL[] {classes}, null);
    loader = new WeakReference<>(own);
    own.loadClass("shop.Plugin$Brief").getConstructor().newInstance();
    System.gc();
  }

  static void undeploy() throws Exception {
    ((AutoCloseable) plugin).close();
    plugin = null;
  }

  static boolean isUnloaded() {
    System.gc();
    return loader.refersTo(null);
  }
}
