package dev.millrace.spring.internal.properties;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.core.env.Environment;

/**
 * Everything under {@code millrace} in an environment, for comparison with another moment. It
 * checks nothing. It holds secrets, and so has no {@code toString}.
 */
public final class Fingerprint {
  /** Placeholders whose value differs from one look to the next although nobody has changed it. */
  private static final Pattern UNSTABLE = Pattern.compile("random\\..*|local\\.\\w+\\.port");

  private final List<Property> properties;

  /** Reads the environment. */
  public Fingerprint(Environment environment) {
    var resolver =
        new PropertySourcesPlaceholdersResolver(environment) {
          @Override
          protected @Nullable String resolvePlaceholder(String name) {
            return UNSTABLE.matcher(name).matches() ? name : super.resolvePlaceholder(name);
          }
        };
    properties =
        Property.bySource(environment, text -> String.valueOf(resolver.resolvePlaceholders(text)))
            .stream()
            .flatMap(List::stream)
            .toList();
  }

  /** Returns whether nothing under {@code millrace} differs. */
  public boolean matches(Fingerprint other) {
    return matches(other, "millrace");
  }

  /** Returns whether nothing differs at or under a key, however that is spelt. */
  boolean matches(Fingerprint other, String key) {
    return linesUnder(key).equals(other.linesUnder(key));
  }

  private List<String> linesUnder(String key) {
    String prefix = Property.relaxed(key);
    return properties.stream()
        .filter(property -> Property.relaxed(property.key()).startsWith(prefix))
        .map(property -> property.key() + "=" + property.value())
        .toList();
  }
}
