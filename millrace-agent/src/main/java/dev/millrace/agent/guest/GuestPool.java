package dev.millrace.agent.guest;

import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A weak reference to a guest's pool, through which its {@code ManagedPool} methods are called. */
final class GuestPool {
  private final WeakReference<Object> reference;

  GuestPool(Object pool) {
    reference = new WeakReference<>(pool);
  }

  /** Returns the {@code ManagedPool} that a class implements, even in a relocated package. */
  static @Nullable Class<?> apiOf(Class<?> poolType) {
    for (Class<?> type = poolType; type != null; type = type.getSuperclass()) {
      String name = type.getName();
      if (name.endsWith(".MillraceExecutor") || name.endsWith(".MillraceScheduler")) {
        for (Class<?> api : type.getInterfaces()) {
          if (api.getName().endsWith(".ManagedPool")) {
            return api;
          }
        }
      }
    }
    return null;
  }

  /** Calls a getter. Returns null if the pool has been collected, or its version has none. */
  @Nullable Object get(String getter) {
    return call(getter, new Class<?>[0]);
  }

  /** As {@link #get}, for a method with parameters of the JDK's types. */
  @Nullable Object call(String name, Class<?>[] parameters, Object... arguments) {
    Object pool = reference.get();
    try {
      return pool == null ? null : invoke(api(pool).getMethod(name, parameters), pool, arguments);
    } catch (NoSuchMethodException otherVersion) {
      return null;
    }
  }

  private static Class<?> api(Object pool) {
    return Objects.requireNonNull(apiOf(pool.getClass()), "not a pool of Millrace's");
  }

  /** A thread that the call starts inherits the context class loader, which must not be ours. */
  private static @Nullable Object invoke(Method method, Object pool, Object... arguments) {
    Thread thread = Thread.currentThread();
    ClassLoader ours = thread.getContextClassLoader();
    thread.setContextClassLoader(pool.getClass().getClassLoader());
    try {
      return method.invoke(pool, arguments);
    } catch (ReflectiveOperationException e) {
      if (e instanceof InvocationTargetException && e.getCause() instanceof RuntimeException own) {
        throw own;
      }
      throw new IllegalStateException("The application's pool failed in " + method.getName(), e);
    } finally {
      thread.setContextClassLoader(ours);
    }
  }
}
