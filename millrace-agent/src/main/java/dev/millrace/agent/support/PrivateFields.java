package dev.millrace.agent.support;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Finds the private parts of {@code java.util.concurrent}, which is open to the agent. */
public final class PrivateFields {
  private PrivateFields() {}

  public static VarHandle field(Class<?> type, String name) {
    try {
      return MethodHandles.privateLookupIn(type, MethodHandles.lookup())
          .unreflectVarHandle(type.getDeclaredField(name));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot read " + type.getName() + "." + name, e);
    }
  }

  public static Class<?> nested(Class<?> outer, String name) {
    try {
      return Class.forName(outer.getName() + "$" + name, false, null);
    } catch (ClassNotFoundException e) {
      throw new LinkageError("Cannot find " + outer.getName() + "." + name, e);
    }
  }
}
