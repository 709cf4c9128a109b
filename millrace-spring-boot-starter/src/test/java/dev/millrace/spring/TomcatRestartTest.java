package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import ch.qos.logback.classic.LoggerContext;
import dev.millrace.spring.App.On;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.FutureTask;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.tomcat.util.modeler.Registry;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

/** Boot never destroys its connector, so the MBeans of one on a random port stay for ever. */
class TomcatRestartTest extends BootTest {
  private final MBeanServer mbeans = ManagementFactory.getPlatformMBeanServer();

  /** The JVM's first server decides whether Tomcat's registry is on, and other tests have one. */
  @BeforeEach
  @AfterEach
  void resetTomcatsRegistry() throws ReflectiveOperationException, JMException {
    Field registry = Registry.class.getDeclaredField("registry");
    registry.setAccessible(true);
    registry.set(null, null);
    for (ObjectName name : tomcatsMBeans()) {
      mbeans.unregisterMBean(name);
    }
  }

  private Set<ObjectName> tomcatsMBeans() throws JMException {
    return new HashSet<>(mbeans.queryNames(new ObjectName("Tomcat*:*"), null));
  }

  @ParameterizedTest
  @CsvSource({"PLAIN_BOOT, false", "MILLRACE, false", "MILLRACE, true"})
  void closedApplicationLeavesNoClassLoaderInTomcatsMBeans(On on, boolean valves) throws Exception {
    // Even plain Boot keeps the class loader of a JVM's first application.
    runOnce(on, valves);

    WeakReference<ClassLoader> restarted = runOnce(on, valves);

    assertThat(tomcatsMBeans()).as("MBeans that Boot leaves behind").isNotEmpty();
    await(
        () -> {
          clearSoftReferences();
          return restarted.get() == null;
        });
  }

  /** Spring's caches are soft. The JVM clears those before it refuses an allocation. */
  private static void clearSoftReferences() {
    long tooMany = Math.min(Runtime.getRuntime().maxMemory() / Long.BYTES, Integer.MAX_VALUE - 8);
    assertThatExceptionOfType(OutOfMemoryError.class)
        .isThrownBy(() -> Arrays.fill(new long[(int) tooMany], 1));
  }

  /** Starts and closes an application as Devtools does: in a new thread and class loader. */
  private static WeakReference<ClassLoader> runOnce(On on, boolean valves) throws Exception {
    ClassLoader loader = new ClassLoader(TomcatRestartTest.class.getClassLoader()) {};
    App app =
        new App(unused -> {})
            .on(on)
            .web()
            .set("server.tomcat.mbeanregistry.enabled=true")
            .set("millrace.tomcat.isolate-routes=" + valves)
            .prepare(context -> context.setClassLoader(loader));
    if (valves) {
      app.with(TomcatTest.overloadValve());
    }
    var run = new FutureTask<Void>(() -> app.start().close(), null);
    Thread main = new Thread(run, "restartedMain");
    main.setContextClassLoader(loader);
    main.start();
    run.get();
    // Micrometer leaves a listener in Logback, which these tests keep Boot from resetting.
    var logback = (LoggerContext) LoggerFactory.getILoggerFactory();
    logback.getCopyOfListenerList().forEach(logback::removeListener);
    return new WeakReference<>(loader);
  }
}
