package dev.millrace.testing;

import dev.millrace.Pools;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;

/** An application that bundles its own copy of Millrace, as one in a servlet container does. */
public final class Application implements AutoCloseable {
  private final URLClassLoader loader =
      new URLClassLoader(
          new URL[] {locationOf(Pools.class), locationOf(Application.class)},
          ClassLoader.getPlatformClassLoader());

  /** Returns the folder or jar that a class came from. */
  public static URL locationOf(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }

  /** Runs the application's copy of a public class, with its loader as the context loader. */
  public void run(Class<? extends Runnable> code) throws ReflectiveOperationException {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    try {
      loader
          .loadClass(code.getName())
          .asSubclass(Runnable.class)
          .getConstructor()
          .newInstance()
          .run();
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  /** Returns a reference that is cleared once the application has been unloaded. */
  public Reference<ClassLoader> loader() {
    return new WeakReference<>(loader);
  }

  @Override
  public void close() throws IOException {
    loader.close();
  }
}
