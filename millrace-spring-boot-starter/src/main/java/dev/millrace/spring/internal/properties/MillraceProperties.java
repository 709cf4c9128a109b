package dev.millrace.spring.internal.properties;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * The starter's options, which are read once, at start-up.
 *
 * @param enabled Whether the starter does anything at all.
 * @param adopt Which of the application's own executor and scheduler beans run on Millrace.
 * @param settings Where changes of the pools' settings come from.
 * @param async Boot's executor, as the one for asynchronous methods.
 * @param mvc Boot's executor, as the one for asynchronous requests.
 * @param scheduling Boot's scheduler.
 * @param tomcat The threads of embedded Tomcat.
 * @param monitor Alarms.
 * @param console The web console.
 */
@ConfigurationProperties("millrace")
public record MillraceProperties(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("named") Adopt adopt,
    @DefaultValue Settings settings,
    @DefaultValue Switch async,
    @DefaultValue Switch mvc,
    @DefaultValue Switch scheduling,
    @DefaultValue Tomcat tomcat,
    @DefaultValue Monitor monitor,
    @DefaultValue Console console) {

  /** Which beans are adopted. The others are only watched. */
  public enum Adopt {
    /** Those that are named under {@code millrace.pools}. */
    NAMED,
    /** All that can be copied faithfully. */
    ALL
  }

  /**
   * Where changes of the pools' settings come from.
   *
   * @param file A YAML or properties file of pool settings, such as a mounted ConfigMap, which is
   *     followed as it changes. Its keys override the environment's. With "optional:" before the
   *     path, the application starts without it.
   * @param pollInterval How often the environment is checked for changes that a config client has
   *     made. With 0, only a Spring Cloud refresh applies them.
   */
  public record Settings(
      @Nullable String file,
      @DefaultValue("1s") @DurationUnit(ChronoUnit.SECONDS) Duration pollInterval) {}

  /**
   * The threads of embedded Tomcat.
   *
   * @param enabled Whether Tomcat runs on Millrace.
   * @param isolateRoutes Whether an MVC route that is taking all threads has its excess refused
   *     with status 503, so that the other routes are still served.
   */
  public record Tomcat(
      @DefaultValue("true") boolean enabled, @DefaultValue("false") boolean isolateRoutes) {}

  /**
   * One part of Spring.
   *
   * @param enabled Whether this part of Spring runs on Millrace.
   */
  public record Switch(@DefaultValue("true") boolean enabled) {}

  /**
   * Alarms. Their thresholds are among each pool's settings.
   *
   * @param enabled Whether alarms are raised. The console turns them on too. Needs
   *     millrace-monitor.
   * @param instance The name of this process in notices and in the console. The default is its id
   *     and host.
   * @param webhooks Where notices are posted, besides the log.
   */
  public record Monitor(
      @DefaultValue("false") boolean enabled,
      @Nullable String instance,
      @DefaultValue List<Webhook> webhooks) {}

  /**
   * A receiver of notices.
   *
   * @param format What it expects.
   * @param url Its address, which counts as a secret.
   * @param secret The key with which notices are signed.
   * @param authorization The value of the Authorization header.
   * @param sharedBy How many instances post to this chat robot, so that together they stay within
   *     its rate limit.
   */
  public record Webhook(
      @DefaultValue("json") Format format,
      @DefaultValue("") String url,
      @Nullable String secret,
      @Nullable String authorization,
      @Nullable Integer sharedBy) {

    /** The kinds of receiver. */
    public enum Format {
      JSON,
      SLACK,
      DINGTALK,
      WECOM,
      LARK
    }

    /** Returns the format, and no secret. */
    @Override
    public String toString() {
      return format + " webhook";
    }
  }

  /**
   * The web console.
   *
   * @param enabled Whether the console is served. Needs millrace-monitor.
   * @param port Its port. With 0 it takes a free one, and logs which.
   * @param address The address to listen on. The default is loopback; any other needs a token.
   * @param token The secret that opens the console, and lets its holder change settings.
   * @param hosts Further names under which browsers reach it.
   */
  public record Console(
      @DefaultValue("false") boolean enabled,
      @DefaultValue("0") int port,
      @Nullable String address,
      @Nullable String token,
      @DefaultValue List<String> hosts) {

    /** Returns the port, and no secret. */
    @Override
    public String toString() {
      return "console on port " + port;
    }
  }
}
