package dev.millrace.engine.jmx;

import static java.lang.invoke.MethodHandles.dropArguments;
import static java.lang.invoke.MethodHandles.insertArguments;
import static java.lang.invoke.MethodType.methodType;

import dev.millrace.engine.report.Observers;
import dev.millrace.stats.PoolObserver;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/**
 * Registers an MBean so that the server does not keep Millrace's class loader.
 *
 * <p>Any instance of a Millrace class, even a lambda, would keep it. So everything that the JDK
 * holds is built from the JDK's own proxies, and from method handles to its own methods. The server
 * gets a proxy that reaches this object through a weak reference. A listener on the garbage
 * collectors unregisters the proxies once the class loader has been collected, which takes no
 * thread and no polling.
 */
public final class WeakBean implements InvocationHandler, Observers.Cleanup {
  /** What to undo when the class loader has gone. Null before the first bean. */
  private static @Nullable Set<Runnable> cleanups;

  private final DynamicMBean bean;
  private final Runnable unregister;

  private WeakBean(DynamicMBean bean, Runnable unregister) {
    this.bean = bean;
    this.unregister = unregister;
  }

  /** Returns the observer that unregisters the bean. The caller must hold it until then. */
  public static PoolObserver register(MBeanServer server, DynamicMBean bean, ObjectName name)
      throws JMException {
    Set<Runnable> undo = cleanups();
    MethodHandle unregister = method(MBeanServer.class, "unregisterMBean", ObjectName.class);
    WeakBean handler = new WeakBean(bean, once(insertArguments(unregister, 0, server, name)));
    server.registerMBean(weakProxy(handler), name);
    undo.add(handler.unregister);
    return handler;
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws Throwable {
    try {
      return method.invoke(bean, arguments);
    } catch (InvocationTargetException e) {
      throw Objects.requireNonNullElse(e.getCause(), e);
    }
  }

  @Override
  public void detached() {
    unregister.run();
    cleanups().remove(unregister);
  }

  /** Each call is {@code requireNonNull(reference.get(), message).invoke(proxy, method, args)}. */
  private static Object weakProxy(InvocationHandler handler) {
    MethodHandle get = method(Reference.class, "get").bindTo(new WeakReference<>(handler));
    MethodHandle check =
        insertArguments(
            method(Objects.class, "requireNonNull", Object.class, String.class),
            1,
            "The pool's application has been unloaded.");
    MethodHandle target =
        MethodHandles.filterReturnValue(get, check).asType(methodType(InvocationHandler.class));
    MethodHandle invoke =
        method(InvocationHandler.class, "invoke", Object.class, Method.class, Object[].class);
    return Proxy.newProxyInstance(
        ClassLoader.getPlatformClassLoader(),
        new Class<?>[] {DynamicMBean.class},
        implement(InvocationHandler.class, MethodHandles.foldArguments(invoke, target)));
  }

  private static synchronized Set<Runnable> cleanups() {
    if (cleanups == null) {
      Set<Runnable> undo = ConcurrentHashMap.newKeySet();
      NotificationListener listener = runAllOnceUnloaded(undo);
      MethodHandle remove =
          method(
              NotificationEmitter.class, "removeNotificationListener", NotificationListener.class);
      for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
        if (collector instanceof NotificationEmitter emitter) {
          undo.add(once(insertArguments(remove, 0, emitter, listener)));
          emitter.addNotificationListener(listener, null, null);
        }
      }
      cleanups = undo;
    }
    return cleanups;
  }

  /** Each call is {@code if (ourClass.refersTo(null)) actions.forEach(Runnable::run)}. */
  private static NotificationListener runAllOnceUnloaded(Set<Runnable> actions) {
    MethodHandle isUnloaded =
        insertArguments(
            method(Reference.class, "refersTo", Object.class),
            0,
            new WeakReference<>(WeakBean.class),
            null);
    MethodHandle runAll =
        insertArguments(
            method(Iterable.class, "forEach", Consumer.class),
            0,
            actions,
            implement(Consumer.class, method(Runnable.class, "run")));
    MethodHandle check =
        MethodHandles.guardWithTest(isUnloaded, runAll, MethodHandles.empty(runAll.type()));
    return implement(
        NotificationListener.class, dropArguments(check, 0, Object.class, Object.class));
  }

  /** A {@code FutureTask} runs at most once and swallows failures, such as a bean that is gone. */
  private static Runnable once(MethodHandle action) {
    return new FutureTask<>(implement(Runnable.class, action), true);
  }

  private static <T> T implement(Class<T> type, MethodHandle body) {
    // Before Java 22 the proxy's class is defined by the context class loader.
    Thread thread = Thread.currentThread();
    ClassLoader context = thread.getContextClassLoader();
    thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
    try {
      return MethodHandleProxies.asInterfaceInstance(type, body);
    } finally {
      thread.setContextClassLoader(context);
    }
  }

  private static MethodHandle method(Class<?> owner, String name, Class<?>... parameters) {
    try {
      return MethodHandles.publicLookup().unreflect(owner.getMethod(name, parameters));
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("The JDK has no " + owner.getName() + "." + name, e);
    }
  }
}
