package dev.millrace.spring;

import dev.millrace.monitor.Console;
import dev.millrace.monitor.Monitor;
import dev.millrace.monitor.Webhook;
import dev.millrace.settings.SettingsException;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.properties.MillraceProperties;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;

/** The factory methods of the monitor and console beans. Loaded only with millrace-monitor. */
final class MonitorFactories {
  private MonitorFactories() {}

  static Monitor monitor(ContextPools pools, ApplicationEventPublisher events) {
    MillraceProperties.Monitor options = pools.options().monitor();
    Monitor.Builder builder = Monitor.builder().onAlarm(events::publishEvent);
    set("monitor.instance", options.instance(), builder::instance);
    for (int i = 0; i < options.webhooks().size(); i++) {
      builder.webhook(webhook("monitor.webhooks[" + i + "]", options.webhooks().get(i)));
    }
    return builder.start();
  }

  private static Webhook webhook(String key, MillraceProperties.Webhook options) {
    Function<String, Webhook> format =
        switch (options.format()) {
          case JSON -> Webhook::json;
          case SLACK -> Webhook::slack;
          case DINGTALK -> Webhook::dingTalk;
          case WECOM -> Webhook::weCom;
          case LARK -> Webhook::lark;
        };
    Webhook webhook = checked(key + ".url", options.url(), format);
    if (options.secret() != null) {
      webhook = checked(key + ".secret", options.secret(), webhook::signedWith);
    }
    if (options.authorization() != null) {
      webhook =
          checked(key + ".authorization", options.authorization(), webhook::withAuthorization);
    }
    if (options.sharedBy() != null) {
      webhook = checked(key + ".shared-by", options.sharedBy(), webhook::sharedBy);
    }
    return webhook;
  }

  static Console console(ContextPools pools, Monitor monitor) {
    MillraceProperties.Console options = pools.options().console();
    Console.Builder builder = Console.builder().monitor(monitor);
    set("console.port", options.port(), builder::port);
    set("console.address", options.address(), builder::address);
    set("console.token", options.token(), builder::token);
    options.hosts().forEach(host -> set("console.hosts", host, builder::allowHost));
    try {
      Console console = checked("console.token", builder, Console.Builder::start);
      System.getLogger("dev.millrace")
          .log(Level.INFO, "The Millrace console is at " + console.uri());
      return console;
    } catch (UncheckedIOException taken) {
      throw new SettingsException("millrace.console.port: " + taken.getMessage());
    }
  }

  private static <T> void set(String key, @Nullable T value, Function<T, Object> setter) {
    if (value != null) {
      checked(key, value, setter);
    }
  }

  /** Passes a value to a function, and adds the property's key to any error. */
  private static <T, R> R checked(String key, T value, Function<T, R> use) {
    if (value instanceof String text && text.contains("${")) {
      // Boot keeps an unresolved placeholder as text, which would make a guessable token.
      throw new SettingsException("millrace." + key + " has a placeholder without a value.");
    }
    try {
      return use.apply(value);
    } catch (IllegalArgumentException | IllegalStateException invalid) {
      throw new SettingsException("millrace." + key + ": " + invalid.getMessage());
    }
  }
}
