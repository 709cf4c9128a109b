package dev.millrace.testing;

import dev.millrace.internal.support.IntrusiveList;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/** Reaches private state for the validators, so that the source need not expose it. */
public final class Internals {
  /** The instance fields that a class and its superclasses declare in the library's own code. */
  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          if (type.getProtectionDomain().equals(IntrusiveList.class.getProtectionDomain())) {
            for (Field field : type.getDeclaredFields()) {
              if (!Modifier.isStatic(field.getModifiers())) {
                field.setAccessible(true);
                fields.add(field);
              }
            }
          }
          if (type.getSuperclass() != null) {
            fields.addAll(get(type.getSuperclass()));
          }
          return fields;
        }
      };

  private Internals() {}

  /** Returns the value of a field. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // A wrong type fails the test.
  public static <T> T read(Object owner, String name) {
    return (T) valueOf(field(owner, name), owner);
  }

  /** Writes a field, to plant a fault. */
  public static void write(Object owner, String name, Object value) {
    try {
      field(owner, name).set(owner, value);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns the nearest object of a type that is reachable through the fields of our classes. */
  public static <T> T find(Object root, Class<T> type) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Queue<Object> unvisited = new ArrayDeque<>(List.of(root));
    while (!unvisited.isEmpty()) {
      Object owner = unvisited.remove();
      if (type.isInstance(owner)) {
        return type.cast(owner);
      }
      for (Field field : FIELDS.get(owner.getClass())) {
        Object value = valueOf(field, owner);
        if (value != null && seen.add(value)) {
          unvisited.add(value);
        }
      }
    }
    throw new AssertionError(root.getClass() + " holds no " + type.getSimpleName());
  }

  /** Returns a list's nodes, and fails if its links in the two directions disagree. */
  @SuppressWarnings("ReferenceEquality")
  public static <N extends IntrusiveList.Node<N>> List<N> nodesOf(IntrusiveList<N> list) {
    List<N> nodes = new ArrayList<>();
    N previous = null;
    for (N node = list.first(); node != null; node = node.next()) {
      check(read(node, "previous") == previous, "a node links back to the one before it");
      nodes.add(node);
      previous = node;
    }
    check(list.last() == previous, "a list ends at its last node");
    return nodes;
  }

  /** Fails with the invariant's text if it does not hold. */
  public static void check(boolean holds, String invariant) {
    if (!holds) {
      throw new AssertionError("Broken invariant: " + invariant);
    }
  }

  private static Field field(Object owner, String name) {
    for (Field field : FIELDS.get(owner.getClass())) {
      if (field.getName().equals(name)) {
        return field;
      }
    }
    throw new IllegalArgumentException(owner.getClass() + " has no field " + name);
  }

  private static Object valueOf(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
