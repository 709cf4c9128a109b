package dev.millrace.spring.internal.properties;

import static java.util.stream.Collectors.joining;

import dev.millrace.settings.SettingsException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.Environment;

/**
 * Binds {@link MillraceProperties}, and refuses a key that is neither one of them nor a pool
 * setting.
 */
public final class PropertiesBinder {
  private static final List<String> SECTIONS =
      OptionKey.ALL.stream().map(OptionKey::section).distinct().toList();

  private static final Pattern NEAR_SECRETS = Pattern.compile("millrace\\.(monitor|console)");

  private PropertiesBinder() {}

  /** Returns the options, or throws a {@link SettingsException} that names the bad key. */
  public static MillraceProperties read(Environment environment) {
    List<ConfigurationPropertySource> sources = new ArrayList<>();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      Set<ConfigurationPropertyName> others =
          Property.allIn(source, text -> text).stream()
              .filter(property -> !isMeantAsOption(property))
              .map(Property::name)
              .collect(Collectors.toSet());
      sources.add(source.filter(name -> !others.contains(name)));
    }
    try {
      MillraceProperties options =
          new Binder(sources, new PropertySourcesPlaceholdersResolver(environment))
              .bindOrCreate("millrace", Bindable.of(MillraceProperties.class), new NoUnknownKeys());
      if (options.settings().pollInterval().isNegative()) {
        throw new SettingsException("millrace.settings.poll-interval must be 0 or more.");
      }
      return options;
    } catch (BindException failure) {
      // Without the cause: Boot's report of it would show the value of a secret whose key is
      // mistyped.
      throw new SettingsException(describe(failure));
    }
  }

  /** Boot binds a variable {@code ..._ISOLATE_ROUTES}, but lists it as {@code isolate.routes}. */
  private static final class NoUnknownKeys extends NoUnboundElementsBindHandler {
    NoUnknownKeys() {
      super(BindHandler.DEFAULT);
    }

    @Override
    public Object onSuccess(
        ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
      var asListed = ConfigurationPropertyName.of(name.toString().replace('-', '.'));
      super.onSuccess(asListed, target, context, result);
      return super.onSuccess(name, target, context, result);
    }
  }

  private static boolean isMeantAsOption(Property property) {
    if (property.isPoolSetting()) {
      return false;
    }
    if (property.isVariable()) {
      // A name such as MILLRACE_HOME is free for other uses.
      return SECTIONS.contains(property.section())
          || property.startOfSetting(1) < property.words().size();
    }
    // Skip an empty YAML section, and core's system properties, such as -Dmillrace.jmx.
    return property.words().size() > 1
        || !(property.text().isBlank() || System.getProperty(property.key()) != null);
  }

  private static String describe(BindException failure) {
    Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
    if (cause instanceof UnboundConfigurationPropertiesException unknown) {
      return unknown.getUnboundProperties().stream()
              .map(
                  property -> property.getName() + " is not a key (" + property.getOrigin() + "). ")
              .collect(joining())
          + "Under millrace there are pools, defaults, lanes, "
          + String.join(", ", SECTIONS)
          + ".";
    }
    // The cause would quote the value, which may be a secret that is on the wrong line.
    Class<?> type = failure.getTarget().getType().toClass();
    return "%s has a bad value%s. It must be %s.%s"
        .formatted(
            failure.getName(),
            quoted(failure.getProperty()),
            expected(type),
            failure.getOrigin() == null ? "" : " It is from " + failure.getOrigin() + ".");
  }

  private static String quoted(@Nullable ConfigurationProperty property) {
    return property == null || NEAR_SECRETS.matcher(property.getName().toString()).lookingAt()
        ? ""
        : ", \"" + property.getValue() + "\"";
  }

  private static String expected(Class<?> type) {
    if (type.isEnum()) {
      return "one of " + Arrays.toString(type.getEnumConstants()).toLowerCase(Locale.ROOT);
    }
    return type.isRecord() || type == List.class
        ? "left without a value of its own, and have keys under it"
        : "of the type " + type.getSimpleName();
  }

  /**
   * Refuses a change of options, naming the keys that differ. A value such as {@code
   * ${random.uuid}} has changed only if its text has.
   */
  public static void checkUnchanged(
      MillraceProperties before, Fingerprint textBefore, MillraceProperties now, Fingerprint text) {
    List<String> changed =
        OptionKey.ALL.stream()
            .filter(key -> !Objects.equals(key.getter().apply(before), key.getter().apply(now)))
            .map(OptionKey::name)
            .filter(name -> !text.matches(textBefore, name))
            .toList();
    if (!changed.isEmpty()) {
      throw new SettingsException(
          String.join(" and ", changed) + " cannot change without a restart.");
    }
  }
}
