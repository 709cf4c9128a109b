package dev.millrace.agent.guest;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Copies a guest's records and enums into ours, by the names of their components and constants.
 * What the guest's version lacks is zero, empty, or an enum's first constant.
 */
final class GuestValues {
  private static final Map<Class<?>, Object> ABSENT =
      Map.of(String.class, "", Duration.class, Duration.ZERO, Instant.class, Instant.EPOCH);

  /** How to make each of our records. Reading a record's components is slow. */
  private static final ClassValue<Shape> SHAPES =
      new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
          List<RecordComponent> components = List.of(type.getRecordComponents());
          try {
            return new Shape(
                components,
                type.getConstructor(
                    components.stream().map(RecordComponent::getType).toArray(Class<?>[]::new)));
          } catch (NoSuchMethodException e) {
            throw new IllegalArgumentException(type + " is not public", e);
          }
        }
      };

  private record Shape(List<RecordComponent> components, Constructor<?> constructor) {}

  private GuestValues() {}

  static <T> T copy(@Nullable Object theirs, Class<T> ours) {
    return ours.cast(convert(theirs, ours));
  }

  static <T> List<T> copyAll(@Nullable Object list, Class<T> ours) {
    return list == null
        ? List.of()
        : ((List<?>) list).stream().map(element -> copy(element, ours)).toList();
  }

  /** Calls a public getter of a guest's value. Returns null if its version has none. */
  static @Nullable Object property(@Nullable Object theirs, String getter) {
    try {
      return theirs == null ? null : theirs.getClass().getMethod(getter).invoke(theirs);
    } catch (NoSuchMethodException otherVersion) {
      return null;
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("The application's Millrace failed in " + getter, e);
    }
  }

  private static Object convert(@Nullable Object theirs, Type ours) {
    if (ours instanceof ParameterizedType generic) {
      Class<?> element = (Class<?>) generic.getActualTypeArguments()[0];
      if (generic.getRawType() != Optional.class) {
        return copyAll(theirs, element);
      }
      return theirs == null
          ? Optional.empty()
          : ((Optional<?>) theirs).map(it -> copy(it, element));
    }
    Class<?> type = (Class<?>) ours;
    if (type.isRecord()) {
      return toRecord(theirs, type);
    }
    if (type.isEnum()) {
      Object[] constants = type.getEnumConstants();
      String name = theirs instanceof Enum<?> constant ? constant.name() : "";
      return Arrays.stream(constants)
          .filter(constant -> ((Enum<?>) constant).name().equals(name))
          .findFirst()
          .orElse(constants[0]);
    }
    if (theirs != null) {
      return theirs;
    }
    return type.isPrimitive()
        ? Array.get(Array.newInstance(type, 1), 0)
        : Objects.requireNonNull(ABSENT.get(type), () -> "The application gave no " + type);
  }

  private static Object toRecord(@Nullable Object theirs, Class<?> type) {
    Shape shape = SHAPES.get(type);
    Object[] values =
        shape.components().stream()
            .map(each -> convert(property(theirs, each.getName()), each.getGenericType()))
            .toArray();
    try {
      return shape.constructor().newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("The application's " + type + " is not valid", e);
    }
  }
}
