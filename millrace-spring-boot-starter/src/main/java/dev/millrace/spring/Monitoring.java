package dev.millrace.spring;

import dev.millrace.monitor.Console;
import dev.millrace.monitor.Monitor;
import dev.millrace.monitor.Webhook;
import dev.millrace.settings.SettingsException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;

/** Makes the monitor and the console. It is loaded only if millrace-monitor is there. */
final class Monitoring {
  private Monitoring() {}

  static Monitor monitor(ContextPools pools, ApplicationEventPublisher events) {
    MillraceProperties.Monitor options = pools.options.monitor();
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
    return webhook;
  }

  static Console console(ContextPools pools, Monitor monitor) {
    MillraceProperties.Console options = pools.options.console();
    Console.Builder builder = Console.builder().monitor(monitor);
    set("console.port", options.port(), builder::port);
    set("console.address", options.address(), builder::address);
    set("console.token", options.token(), builder::token);
    options.hosts().forEach(host -> set("console.hosts", host, builder::allowHost));
    try {
      Console console = checked("console.token", builder, Console.Builder::start);
      ContextPools.LOG.log(Level.INFO, "The Millrace console is at " + console.uri());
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

  /** Uses a value, and puts its key in front of a refusal. */
  private static <T, R> R checked(String key, T value, Function<T, R> use) {
    if (value instanceof String text && text.contains("${")) {
      // Boot's binder leaves such text as it is, and a token would then be one that anyone can
      // read.
      throw new SettingsException("millrace." + key + " has a placeholder without a value.");
    }
    try {
      return use.apply(value);
    } catch (IllegalArgumentException | IllegalStateException refusal) {
      throw new SettingsException("millrace." + key + ": " + refusal.getMessage());
    }
  }
}
