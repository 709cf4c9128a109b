package dev.millrace.internal.support;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;

/**
 * Keeps a lambda that is first reached on a short stack from failing for good.
 *
 * <p>To link a lambda, the JDK generates its class, and then makes a handle of the constructor. An
 * overflow in the first step is thrown, and the next call tries again. After Java 17, one in the
 * second step becomes a {@link BootstrapMethodError}, which the JVM throws at that line ever after.
 * The second step needs far less stack than the first, unless it has to generate code too. It does
 * so once for each <em>shape</em>: the list of captured values, in which all references count as
 * one type, and {@code boolean} as {@code int}.
 *
 * <p>This class has a constructor for each shape that core captures and that the JDK does not come
 * with. {@code LambdaLinkingTest} names any that is missing.
 */
@SuppressWarnings({"unused", "UnusedVariable"}) // Only the constructors' signatures matter.
public final class LambdaShapes {
  /** The JDK holds the code of a shape softly, so a full heap would clear it but for these. */
  private static volatile MethodHandle[] handles = {};

  private LambdaShapes(double a) {}

  private LambdaShapes(long a) {}

  private LambdaShapes(long a, int b) {}

  private LambdaShapes(long a, int b, Object c) {}

  private LambdaShapes(Object a, int b) {}

  private LambdaShapes(Object a, int b, int c) {}

  private LambdaShapes(Object a, int b, int c, long d) {}

  private LambdaShapes(Object a, int b, Object c, Object d) {}

  private LambdaShapes(Object a, long b) {}

  private LambdaShapes(Object a, long b, int c, Object d) {}

  private LambdaShapes(Object a, long b, long c) {}

  private LambdaShapes(Object a, long b, Object c) {}

  private LambdaShapes(Object a, Object b, long c) {}

  private LambdaShapes(Object a, Object b, Object c, Object d) {}

  private LambdaShapes(Object a, Object b, Object c, Object d, int e) {}

  private LambdaShapes(Object a, Object b, Object c, Object d, Object e) {}

  /** Has the JDK generate the code of each shape. The caller has checked the heap and the stack. */
  public static void prepare() {
    Constructor<?>[] shapes = LambdaShapes.class.getDeclaredConstructors();
    MethodHandle[] made = new MethodHandle[shapes.length + 1];
    try {
      for (int i = 0; i < shapes.length; i++) {
        made[i] = MethodHandles.lookup().unreflectConstructor(shapes[i]);
      }
    } catch (IllegalAccessException e) {
      throw new AssertionError("A class has access to its own constructors", e);
    }
    made[shapes.length] =
        MethodHandles.constant(Runnable.class, null); // One that captures nothing.
    handles = made;
  }
}
