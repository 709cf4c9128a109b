package dev.millrace.dubbo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.MillraceExecutor;
import java.util.Map;
import org.apache.dubbo.common.URL;
import org.apache.dubbo.common.threadlocal.InternalThread;
import org.apache.dubbo.common.threadpool.ThreadPool;
import org.apache.dubbo.common.threadpool.manager.ExecutorRepository;
import org.apache.dubbo.rpc.model.ApplicationModel;
import org.apache.dubbo.rpc.model.FrameworkModel;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(Loopback.class)
class ParametersTest {
  private static ApplicationModel application;

  @BeforeAll
  static void createApplication() {
    application = new FrameworkModel().newApplication();
  }

  @AfterAll
  static void destroyApplication() {
    application.getFrameworkModel().destroy();
  }

  private static URL url(String parameters) {
    return URL.valueOf("dubbo://" + Loopback.HOST + ":1/s?threadpool=millrace&" + parameters)
        .setScopeModel(application);
  }

  private static MillraceExecutor pool(URL url) {
    return (MillraceExecutor) application.getAdaptiveExtension(ThreadPool.class).getExecutor(url);
  }

  @ParameterizedTest
  @CsvSource({
    "'', 0, 200, 0, 60000",
    "corethreads=2&threads=7&queues=5&alive=250, 2, 7, 5, 250",
    "queues=-1, 0, 200, 2147483647, 60000"
  })
  void urlSetsTheSizes(String parameters, int core, int max, int capacity, long alive) {
    try (MillraceExecutor pool = pool(url(parameters))) {
      assertThat(pool.stats())
          .extracting("coreThreads", "maxThreads", "queueCapacity")
          .containsExactly(core, max, capacity);
      assertThat(pool.getKeepAliveTime(MILLISECONDS)).isEqualTo(alive);
    }
  }

  @ParameterizedTest
  @CsvSource({", , Dubbo", ", attribute, attribute", "parameter, attribute, parameter"})
  void threadNameNamesThePoolAndDubbosKindOfThread(String parameter, String attribute, String name)
      throws Exception {
    URL url = url("").addParameter("threadname", parameter);
    try (var pool = pool(attribute == null ? url : url.putAttribute("threadname", attribute))) {
      Thread worker = pool.submit(Thread::currentThread).get();

      assertThat(pool.name()).isEqualTo(name);
      assertThat(worker).isInstanceOf(InternalThread.class).matches(Thread::isDaemon);
      assertThat(worker.getName()).isEqualTo(name + "-thread-1");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "threads, 0, 1 or more",
    "threads, many, a whole number",
    "corethreads, -1, 0 or more",
    "corethreads, 201, 200 or less",
    "queues, 1.5, a whole number",
    "alive, -1, 0 or more"
  })
  void badParameterIsRefusedByName(String key, String value, String wanted) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pool(url(key + "=" + value)))
        .withMessage(
            "threadpool=millrace needs %s to be %s, but it was \"%s\"", key, wanted, value);
  }

  @Test
  void onlyDubbosRepetitionOfTheSizeIsIgnored() {
    ExecutorRepository repository = ExecutorRepository.getInstance(application);
    try (MillraceExecutor pool = pool(url("threads=4"))) {
      pool.retune("test", Map.of("threads", "9"));
      repository.updateThreadpool(url("threads=4"), pool);
      assertThat(pool.stats()).extracting("coreThreads", "maxThreads").containsExactly(9, 9);

      pool.setCorePoolSize(4);
      pool.setMaximumPoolSize(4);
      assertThat(pool.stats()).extracting("coreThreads", "maxThreads").containsExactly(4, 4);

      for (int threads : new int[] {6, 4}) {
        repository.updateThreadpool(url("threads=" + threads), pool);
        assertThat(pool.getMaximumPoolSize()).isEqualTo(threads);
      }
    }
  }

  @Test
  void dubboGetsALivePoolAfterItShutTheLastOneDown() throws Exception {
    ExecutorRepository repository = ExecutorRepository.getInstance(application);
    repository.createExecutorIfAbsent(url("")).shutdown();

    try (var next = (MillraceExecutor) repository.createExecutorIfAbsent(url(""))) {
      assertThat(next.submit(() -> 7).get()).isEqualTo(7);
    }
  }
}
