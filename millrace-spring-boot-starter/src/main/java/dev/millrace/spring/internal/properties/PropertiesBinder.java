package dev.millrace.spring.internal.properties;

import static java.util.stream.Collectors.joining;

import dev.millrace.settings.SettingsException;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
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
      Arrays.stream(MillraceProperties.class.getRecordComponents())
          .map(RecordComponent::getName)
          .toList();

  private PropertiesBinder() {}

  /** Returns the options, or throws a {@link SettingsException} that names the bad key. */
  public static MillraceProperties read(Environment environment) {
    List<ConfigurationPropertySource> sources = new ArrayList<>();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      Set<ConfigurationPropertyName> others =
          Property.allIn(source).stream()
              .filter(property -> !isMeantAsOption(property))
              .map(property -> property.raw().getName())
              .collect(Collectors.toSet());
      sources.add(source.filter(name -> !others.contains(name)));
    }
    try {
      return new Binder(sources, new PropertySourcesPlaceholdersResolver(environment))
          .bindOrCreate(
              "millrace",
              Bindable.of(MillraceProperties.class),
              new NoUnboundElementsBindHandler(BindHandler.DEFAULT));
    } catch (BindException failure) {
      // Without the cause: Boot's report of it would show the value of a secret whose key is
      // mistyped.
      throw new SettingsException(describe(failure));
    }
  }

  private static boolean isMeantAsOption(Property property) {
    if (EnvironmentSettings.SECTIONS.contains(property.section())) {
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
    return failure.getName() + " has a bad value: " + cause.getMessage();
  }

  /** Refuses a change of options, naming the sections that differ. */
  public static void checkUnchanged(MillraceProperties before, MillraceProperties now) {
    Map<String, Boolean> same = new LinkedHashMap<>();
    same.put("millrace.enabled", before.enabled() == now.enabled());
    same.put("millrace.adopt", before.adopt() == now.adopt());
    same.put("millrace.async.enabled", before.async().equals(now.async()));
    same.put("millrace.mvc.enabled", before.mvc().equals(now.mvc()));
    same.put("millrace.scheduling.enabled", before.scheduling().equals(now.scheduling()));
    same.put("millrace.tomcat.enabled", before.tomcat().equals(now.tomcat()));
    same.put("millrace.monitor.*", before.monitor().equals(now.monitor()));
    same.put("millrace.console.*", before.console().equals(now.console()));
    same.values().removeIf(Boolean::booleanValue);
    if (!same.isEmpty()) {
      throw new SettingsException(
          String.join(" and ", same.keySet()) + " cannot change without a restart.");
    }
  }
}
