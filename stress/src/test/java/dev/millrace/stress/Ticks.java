package dev.millrace.stress;

import dev.millrace.MillraceExecutor;
import dev.millrace.engine.Engine;
import dev.millrace.engine.helper.Maintenance;
import java.lang.reflect.Field;

/**
 * Keeps the housekeeper away from a pool. Each of its ticks signals a worker for the lanes' tasks,
 * which would turn a lost wake-up into a delay that no test can tell from a busy machine.
 */
public final class Ticks {
  private static final Field ENGINE = field(MillraceExecutor.class, "engine");
  private static final Field MAINTENANCE = field(Engine.class, "maintenance");
  private static final Field ON = field(Maintenance.class, "on");

  private Ticks() {}

  /** Makes a new pool believe that it gets ticks, so that it never asks for them. */
  public static MillraceExecutor without(MillraceExecutor pool) {
    try {
      Object maintenance = MAINTENANCE.get(ENGINE.get(pool));
      if (ON.getBoolean(maintenance)) {
        throw new IllegalStateException("The pool already gets ticks");
      }
      ON.setBoolean(maintenance, true);
      return pool;
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Field field(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new IllegalStateException(e);
    }
  }
}
