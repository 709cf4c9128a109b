package dev.millrace.spring.internal.adoption;

import java.lang.reflect.Field;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.util.ReflectionUtils;

/**
 * Reaches the fields of Spring's executors that have no getter. Each method throws {@link
 * IllegalStateException} if this version of Spring lacks a field.
 */
final class SpringFields {
  /** The fields that {@code initialize()} sets. All others are settings. */
  private static final Set<String> STATE =
      Set.of("executor", "lifecycleDelegate", "threadPoolExecutor", "scheduledExecutor");

  private SpringFields() {}

  /** Copies every setting, also one that a later version of Spring adds. */
  static void copySettings(ExecutorConfigurationSupport from, ExecutorConfigurationSupport to) {
    ReflectionUtils.doWithFields(
        from.getClass(),
        field -> {
          ReflectionUtils.makeAccessible(field);
          Object value = field.get(from);
          field.set(to, value == from ? to : value); // By default it is its own thread factory.
        },
        ReflectionUtils.COPYABLE_FIELDS.and(field -> !STATE.contains(field.getName())));
  }

  static <T> @Nullable T read(Object bean, String name, Class<T> type) {
    return type.cast(ReflectionUtils.getField(field(bean, name), bean));
  }

  static boolean isSet(Object bean, String flag) {
    return Boolean.TRUE.equals(read(bean, flag, Boolean.class));
  }

  static void write(Object bean, String name, @Nullable Object value) {
    ReflectionUtils.setField(field(bean, name), bean, value);
  }

  private static Field field(Object bean, String name) {
    Field field = ReflectionUtils.findField(springClassOf(bean), name);
    if (field == null) {
      throw new IllegalStateException("this version of Spring has no field " + name);
    }
    ReflectionUtils.makeAccessible(field);
    return field;
  }

  /** A subclass may have a field of the same name. */
  private static Class<?> springClassOf(Object bean) {
    Class<?> type = bean.getClass();
    while (!type.getName().startsWith("org.springframework.scheduling.")) {
      type = type.getSuperclass();
    }
    return type;
  }
}
