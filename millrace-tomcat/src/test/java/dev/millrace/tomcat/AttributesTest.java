package dev.millrace.tomcat;

import static dev.millrace.tomcat.TestServer.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.beans.Introspector;
import java.beans.PropertyDescriptor;
import java.util.Map;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.core.StandardThreadExecutor;
import org.apache.catalina.util.LifecycleMBeanBase;
import org.apache.tomcat.util.IntrospectionUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AttributesTest extends ServerTest {
  @Test
  void startsWithTheValuesOfTomcatsOwnExecutor() throws Exception {
    var theirs = new StandardThreadExecutor();
    var ours = new MillraceTomcatExecutor();
    theirs.setName("tomcat");
    PropertyDescriptor[] properties =
        Introspector.getBeanInfo(StandardThreadExecutor.class, LifecycleMBeanBase.class)
            .getPropertyDescriptors();
    ours.start();
    try {
      assertThat(properties)
          .filteredOn(property -> property.getWriteMethod() != null)
          .hasSizeGreaterThanOrEqualTo(9)
          .allSatisfy(
              property ->
                  assertThat(property.getReadMethod().invoke(ours))
                      .as(property.getName())
                      .isEqualTo(property.getReadMethod().invoke(theirs)));
      assertThat(ours.getPoolSize()).isEqualTo(theirs.getMinSpareThreads());
    } finally {
      ours.stop();
      ours.destroy();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "maxThreads, 0",
    "minSpareThreads, -1",
    "maxIdleTime, -1",
    "maxQueueSize, -1",
    "threadPriority, 11"
  })
  void badAttributeStopsTheStartAndIsNamed(String attribute, String value) {
    assertThat(IntrospectionUtils.setProperty(executor, attribute, value)).isTrue();

    assertThatThrownBy(executor::start)
        .isInstanceOf(LifecycleException.class)
        .hasMessageContainingAll(server.name, attribute, "but was " + value);
    assertThat(server.workers()).isEmpty();
  }

  @Test
  void maxThreadsCapsTheSpareThreads() throws Exception {
    executor.setMaxThreads(4);
    executor.start();
    assertThat(executor.getMinSpareThreads()).isEqualTo(4);

    executor.setMaxThreads(2);

    assertThat(executor.getMinSpareThreads()).isEqualTo(2);
    eventually().until(() -> executor.getPoolSize() == 2);
    executor.stop();
  }

  @Test
  void raisingMaxThreadsThroughJmxServesAWaitingRequest() throws Exception {
    Client waiting = startWithOneRequestWaiting();

    Jmx.setOnExecutor(server, "maxThreads", 2);

    assertThat(waiting.read().status()).isEqualTo(200);
    assertThat(Jmx.get(server, "type=Executor", "poolSize")).isEqualTo(2);
  }

  @Test
  void retuneServesAWaitingRequestAndShowsInJmx() throws Exception {
    Client waiting = startWithOneRequestWaiting();

    executor.pool().retune("test", Map.of("max-threads", "2", "queue-capacity", "9"));

    assertThat(waiting.read().status()).isEqualTo(200);
    assertThat(Jmx.get(server, "type=Executor", "maxThreads")).isEqualTo(2);
    assertThat(Jmx.get(server, "type=Executor", "maxQueueSize")).isEqualTo(9);
  }

  private Client startWithOneRequestWaiting() throws Exception {
    executor.setMaxThreads(1);
    server.tomcat.start();
    return server.fill().get(1);
  }

  @Test
  void jmxChangesThePoolLiveAndLeavesWhatWasRetuned() throws Exception {
    server.tomcat.start();
    executor.pool().retune("test", Map.of("max-threads", "50"));

    Jmx.setOnExecutor(server, "minSpareThreads", 3);
    Jmx.setOnExecutor(server, "maxIdleTime", 1234);
    Jmx.setOnExecutor(server, "maxQueueSize", 56);

    assertThat(executor.pool().getCorePoolSize()).isEqualTo(3);
    assertThat(executor.pool().getMaximumPoolSize()).isEqualTo(50);
    assertThat(executor.pool().getKeepAliveTime(MILLISECONDS)).isEqualTo(1234);
    assertThat(executor.pool().getQueue().remainingCapacity()).isEqualTo(56);
  }

  @Test
  void jmxOverridesAnEarlierRetune() throws Exception {
    server.tomcat.start();
    executor.pool().retune("test", Map.of("max-threads", "50"));

    Jmx.setOnExecutor(server, "maxThreads", 60);

    assertThat(executor.pool().getMaximumPoolSize()).isEqualTo(60);
  }

  @ParameterizedTest
  @ValueSource(strings = {"maxThreads", "minSpareThreads", "maxIdleTime", "maxQueueSize"})
  void badLiveValueIsRefusedAndForgotten(String attribute) throws Exception {
    server.tomcat.start();
    Object before = Jmx.get(server, "type=Executor", attribute);

    assertThatThrownBy(() -> Jmx.setOnExecutor(server, attribute, -1))
        .rootCause()
        .hasMessageContainingAll(attribute, "but was -1");

    executor.stop();
    executor.start();
    assertThat(Jmx.get(server, "type=Executor", attribute)).isEqualTo(before);
  }

  @Test
  void resizesAsAResizableExecutor() throws Exception {
    executor.start();

    assertThat(executor.resizePool(300, 400)).isTrue();
    assertThat(executor.resizeQueue(5)).isTrue();

    assertThat(executor.pool().stats())
        .extracting("coreThreads", "maxThreads", "queueCapacity")
        .containsExactly(300, 400, 5);
    executor.stop();
  }
}
