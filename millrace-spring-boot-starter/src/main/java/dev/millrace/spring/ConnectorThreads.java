package dev.millrace.spring;

import java.util.function.Function;
import org.apache.catalina.connector.Connector;
import org.springframework.util.StringUtils;

/**
 * The thread settings of a connector that have no getter on its protocol handler. An application
 * gives them with {@code setProperty}, and Tomcat returns only that text, so its defaults are here.
 *
 * @param terminationMillis how long interrupted requests may take to end when the connector stops
 */
record ConnectorThreads(
    boolean virtual, boolean daemon, int maxIdleMillis, long terminationMillis) {

  static ConnectorThreads of(Connector connector) {
    return new ConnectorThreads(
        read(connector, "useVirtualThreads", Boolean::valueOf, false),
        read(connector, "daemon", Boolean::valueOf, true),
        read(connector, "threadsMaxIdleTime", Integer::valueOf, 60_000),
        read(connector, "executorTerminationTimeoutMillis", Long::valueOf, 5_000L));
  }

  /** Like Tomcat, takes a name with either case of its first letter, and skips a bad number. */
  private static <T> T read(Connector connector, String name, Function<String, T> parse, T absent) {
    Object value = connector.getProperty(name);
    if (value == null) {
      value = connector.getProperty(StringUtils.capitalize(name));
    }
    try {
      return value == null ? absent : parse.apply(value.toString());
    } catch (NumberFormatException ignoredByTomcatToo) {
      return absent;
    }
  }
}
