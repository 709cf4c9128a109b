package dev.millrace.dubbo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.Tuner;
import dev.millrace.settings.SettingsDocument;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.dubbo.common.threadpool.support.AbortPolicyWithReport;
import org.apache.dubbo.config.ProtocolConfig;
import org.apache.dubbo.rpc.RpcContext;
import org.apache.dubbo.rpc.RpcException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Loopback.class)
class RemoteCallTest {
  private final ExecutorService callers = Executors.newCachedThreadPool();
  private Deployment deployment;
  private MillraceExecutor pool;

  private static ProtocolConfig documentedProtocol() {
    // doc:start
    ProtocolConfig protocol = new ProtocolConfig("dubbo");
    protocol.setThreadpool("millrace");
    protocol.setThreads(100);
    protocol.setQueues(50);
    // doc:end
    return protocol;
  }

  private Desk deploy(int threads, int queues) throws Exception {
    ProtocolConfig protocol = documentedProtocol();
    protocol.setThreads(threads);
    protocol.setQueues(queues);
    deployment = new Deployment(protocol);
    Desk desk = deployment.export("first");
    pool = deployment.pool();
    // The connection's arrival is a task too.
    eventually(() -> pool.getCompletedTaskCount() > 0 && workersAreParked());
    return desk;
  }

  private String threadName() {
    return "DubboServerHandler-dubbo-loopback:" + deployment.port;
  }

  private boolean workersAreParked() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith(threadName() + "-thread-"))
        .allMatch(thread -> thread.getState() == Thread.State.TIMED_WAITING);
  }

  private List<Future<String>> hold(Desk desk, int calls) throws InterruptedException {
    List<Future<String>> holding = new ArrayList<>();
    for (int i = 0; i < calls; i++) {
      holding.add(callers.submit(desk::hold));
    }
    deployment.held.acquire(calls);
    return holding;
  }

  private static void eventually(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(30)).until(condition);
  }

  @AfterEach
  void dubboShutsThePoolDown() {
    deployment.close();
    callers.shutdownNow();
    eventually(() -> PoolRegistry.pools().isEmpty());
    assertThat(pool.isTerminated()).isTrue();
  }

  @Test
  void callRunsOnOurThreadWithItsOwnAttachments() throws Exception {
    Desk desk = deploy(1, 5);
    long before = pool.stats().succeeded();

    assertThat(desk.ask()).isEqualTo(threadName() + "-thread-1");
    RpcContext.getClientAttachment().setAttachment("trace", "abc");
    assertThat(desk.attachment("trace")).isEqualTo("abc");
    assertThat(desk.attachment("trace")).isNull();

    assertThat(pool.name()).isEqualTo("DubboServerHandler");
    eventually(() -> pool.stats().succeeded() == before + 3);
  }

  @Test
  void exhaustionReachesTheConsumerAsDubbosErrorUntilARetuneMakesRoom() throws Exception {
    Desk desk = deploy(2, 0);
    List<String> events = new CopyOnWriteArrayList<>();
    ((AbortPolicyWithReport) pool.getRejectedExecutionHandler())
        .addThreadPoolExhaustedEventListener(event -> events.add(event.getMsg()));
    hold(desk, 2);

    assertThatThrownBy(desk::ask)
        .isInstanceOf(RpcException.class)
        .hasMessageContainingAll(
            "thread pool is exhausted", "Thread pool is EXHAUSTED!", threadName(), "active: 2");
    assertThat(events).hasSize(1);
    assertThat(pool.stats().rejected()).isEqualTo(1);

    pool.retune("test", Map.of("max-threads", "3"));
    assertThat(desk.ask()).endsWith("-thread-3");
  }

  @Test
  void callsTakeEveryThreadAndThenTheQueue() throws Exception {
    Desk desk = deploy(3, 1);
    List<Future<String>> accepted = hold(desk, 3);
    accepted.add(callers.submit(desk::ask));
    eventually(() -> pool.getQueue().size() == 1);
    assertThatThrownBy(desk::ask).hasMessageContaining("thread pool is exhausted");

    deployment.released.countDown();

    for (Future<String> call : accepted) {
      assertThat(call.get()).startsWith(pool.name());
    }
  }

  @Test
  void oneKeyReachesProvidersAtDifferentAddresses() throws Exception {
    try (Tuner fleet = new Tuner("the fleet's settings")) {
      fleet.apply(
          SettingsDocument.of(Map.of("millrace.pools.DubboServerHandler.max-threads", "9")));
      deploy(4, 5);
      try (Deployment other = new Deployment(documentedProtocol())) {
        assertThat(other.export("first").ask()).contains(":" + other.port);

        assertThat(List.of(pool, other.pool()))
            .doesNotHaveDuplicates()
            .allMatch(each -> each.getMaximumPoolSize() == 9);

        other.export("second");
        assertThat(other.pool().getMaximumPoolSize()).isEqualTo(9);
      }
    }
  }

  @Test
  void protocolsThreadNameNamesThePool() throws Exception {
    ProtocolConfig protocol = documentedProtocol();
    deployment = new Deployment(protocol);
    protocol.getParameters().put("threadname", "orders-rpc");

    String thread = deployment.export("first").ask();
    pool = deployment.pool();

    assertThat(pool.name()).isEqualTo("orders-rpc");
    assertThat(thread).startsWith("orders-rpc-dubbo-loopback:" + deployment.port);
  }

  @Test
  void secondServiceOnThePortSharesThePoolAndLeavesItsSize() throws Exception {
    deploy(4, 5);
    pool.retune("test", Map.of("max-threads", "9"));

    Desk second = deployment.export("second");

    assertThat(second.ask()).startsWith(pool.name());
    assertThat(PoolRegistry.pools()).containsExactly(pool);
    assertThat(pool.getMaximumPoolSize()).isEqualTo(9);
  }
}
