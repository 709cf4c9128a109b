package dev.millrace.spring.internal.properties;

import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * One key of {@link MillraceProperties}. A list, such as that of webhooks, is one key.
 *
 * @param name such as {@code millrace.tomcat.isolate-routes}
 */
record OptionKey(String name, UnaryOperator<@Nullable Object> getter) {
  static final List<OptionKey> ALL =
      List.copyOf(under(new OptionKey("millrace", options -> options), MillraceProperties.class));

  private static List<OptionKey> under(OptionKey parent, Class<?> type) {
    if (!type.isRecord()) {
      return List.of(parent);
    }
    List<OptionKey> keys = new ArrayList<>();
    for (RecordComponent part : type.getRecordComponents()) {
      String word = part.getName().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
      OptionKey key =
          new OptionKey(
              parent.name + "." + word,
              options ->
                  ReflectionUtils.invokeMethod(part.getAccessor(), parent.getter.apply(options)));
      keys.addAll(under(key, part.getType()));
    }
    return keys;
  }

  /** Returns its first word under {@code millrace}. */
  String section() {
    return name.split("\\.", -1)[1];
  }
}
