package dev.millrace.tomcat;

import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.Attribute;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Tomcat's MBeans, as an operator sees them. */
final class Jmx {
  private static final MBeanServer BEANS = ManagementFactory.getPlatformMBeanServer();

  private Jmx() {}

  static Object get(TestServer server, String keys, String attribute) throws JMException {
    return BEANS.getAttribute(find(server, keys), attribute);
  }

  static void setOnExecutor(TestServer server, String attribute, int value) throws JMException {
    BEANS.setAttribute(find(server, "type=Executor"), new Attribute(attribute, value));
  }

  /** Returns the connector's busy and current thread counts. */
  static List<Object> connectorThreads(TestServer server) throws JMException {
    return List.of(
        get(server, "type=ThreadPool", "currentThreadsBusy"),
        get(server, "type=ThreadPool", "currentThreadCount"));
  }

  private static ObjectName find(TestServer server, String keys) throws JMException {
    var pattern = new ObjectName(server.name + ":" + keys + (keys.contains(",") ? "" : ",name=*"));
    return BEANS.queryNames(pattern, null).iterator().next();
  }
}
