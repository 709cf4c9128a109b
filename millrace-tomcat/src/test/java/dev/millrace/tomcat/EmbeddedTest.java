package dev.millrace.tomcat;

import static dev.millrace.tomcat.TestServer.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.util.ServerInfo;
import org.junit.jupiter.api.Test;

class EmbeddedTest extends ServerTest {
  @Test
  void runsOnTheTomcatThatTheBuildAskedFor() {
    assertThat(ServerInfo.getServerNumber()).startsWith(System.getProperty("tomcat.version"));
  }

  @Test
  void requestRunsOnThePool() throws Exception {
    server.tomcat.start();

    assertThat(server.connect().get("/thread").body()).startsWith(server.name + "-exec-");
    eventually().until(() -> executor.pool().stats().succeeded() > 0);
    assertThat(executor.pool().name()).isEqualTo(server.name);
  }

  @Test
  void documentedSetUpServesRequests() throws Exception {
    Tomcat tomcat = server.tomcat;
    start(tomcat);

    assertThat(server.connect().get("/thread").body()).startsWith("tomcat-exec-");
  }

  private static void start(Tomcat tomcat) throws LifecycleException {
    // doc:start
    MillraceTomcatExecutor executor = new MillraceTomcatExecutor();
    executor.setMaxThreads(100);
    executor.setMaxQueueSize(500);
    executor.attachTo(tomcat.getConnector());
    tomcat.getEngine().getPipeline().addValve(new OverloadValve()); // 503 when full
    tomcat.start();
    // doc:end
  }

  @Test
  void addsThreadsBeforeItQueuesAndTheConnectorCountsThem() throws Exception {
    executor.setMinSpareThreads(1);
    executor.setMaxThreads(3);
    server.tomcat.start();
    assertThat(server.protocol().getExecutor()).isSameAs(executor);
    assertThat(Jmx.connectorThreads(server)).containsExactly(0, 1);

    server.hold(3);
    Client waiting = server.connect().send("/thread");
    eventually().until(() -> executor.getQueueSize() == 1);
    assertThat(Jmx.connectorThreads(server)).containsExactly(3, 3);

    server.release();
    assertThat(waiting.read().status()).isEqualTo(200);
    eventually().until(() -> Jmx.connectorThreads(server).equals(List.of(0, 3)));
    assertThat(executor.getLargestPoolSize()).isEqualTo(3);
    // A task stops being active just before it is counted, so that it never counts twice.
    eventually().until(() -> executor.getCompletedTaskCount() >= 4);
  }

  @Test
  void threadsAboveTheSpareOnesEndWhenIdle() throws Exception {
    executor.setMinSpareThreads(1);
    executor.setMaxIdleTime(20);
    server.tomcat.start();
    server.hold(3);

    server.release();

    eventually().until(() -> Jmx.connectorThreads(server).equals(List.of(0, 1)));
  }

  @Test
  void stopThenStartGivesAWorkingPoolWithTheSameAttributes() throws Exception {
    server.tomcat.start();
    executor.setMaxThreads(30);
    MillraceExecutor first = executor.pool();

    executor.stop();
    assertThat(first.isShutdown()).isTrue();
    assertThat(executor.isTerminated()).isTrue();
    eventually().until(() -> server.workers().isEmpty());
    executor.start();

    assertThat(server.connect().get("/thread").status()).isEqualTo(200);
    assertThat(executor.pool().getMaximumPoolSize()).isEqualTo(30);
    assertThat(executor.isShutdown()).isFalse();
  }

  @Test
  void stopInterruptsWhatRunsAndReportsWhatWaited() throws Exception {
    executor.setMaxThreads(1);
    executor.start();
    CountDownLatch started = new CountDownLatch(1);
    Future<Boolean> running =
        executor.submit(
            () -> {
              started.countDown();
              try {
                return new CountDownLatch(1).await(30, SECONDS);
              } catch (InterruptedException expected) {
                return true;
              }
            });
    Future<?> waiting = executor.submit(() -> {});
    started.await();
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    StreamHandler handler = new StreamHandler(log, new SimpleFormatter());
    Logger logger = Logger.getLogger("dev.millrace");
    logger.addHandler(handler);

    executor.stop();

    logger.removeHandler(handler);
    handler.close();
    assertThat(log.toString(UTF_8))
        .contains(server.name + "\" was stopped by Tomcat. Tasks never started: 1.");
    assertThat(running.get()).isTrue();
    assertThat(waiting).isCancelled();
  }

  @Test
  void isAnExecutorServiceThatOnlyTomcatCanStop() throws Exception {
    executor.start();
    List<Callable<Integer>> tasks = List.of(() -> 7);

    executor.shutdown();
    assertThat(executor.shutdownNow()).isEmpty();

    assertThat(executor.awaitTermination(1, MILLISECONDS)).isFalse();
    assertThat(executor.submit(() -> {}, 7).get()).isEqualTo(7);
    assertThat(executor.invokeAny(tasks)).isEqualTo(7);
    assertThat(executor.invokeAny(tasks, 30, SECONDS)).isEqualTo(7);
    assertThat(executor.invokeAll(tasks).get(0).get()).isEqualTo(7);
    assertThat(executor.invokeAll(tasks, 30, SECONDS).get(0).get()).isEqualTo(7);
    executor.stop();
    assertThat(executor.awaitTermination(0, SECONDS)).isTrue();
  }

  @Test
  void refusesTasksUntilItIsStarted() {
    assertThatThrownBy(() -> executor.execute(() -> {}))
        .isInstanceOf(RejectedExecutionException.class)
        .hasMessage("Executor \"%s\" refused a task: it is not started.", server.name);
    assertThatIllegalStateException().isThrownBy(executor::pool);
    assertThat(executor.getPoolSize()).isZero();
    assertThat(executor.resizePool(1, 2)).isFalse();
  }

  @Test
  void cannotBeAttachedToAConnectorThatIsLooseOrRunning() throws Exception {
    server.tomcat.start();
    var late = new MillraceTomcatExecutor();

    assertThatIllegalStateException().isThrownBy(() -> late.attachTo(new Connector()));
    assertThatIllegalStateException().isThrownBy(() -> late.attachTo(server.tomcat.getConnector()));
    assertThat(server.tomcat.getService().findExecutors()).containsExactly(executor);
  }
}
