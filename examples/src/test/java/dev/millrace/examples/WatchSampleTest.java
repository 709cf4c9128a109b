package dev.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import java.util.OptionalInt;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;

class WatchSampleTest {
  @Test
  void jdkPoolIsWatchedAndResized() {
    // doc:start
    ExecutorService mail = Executors.newFixedThreadPool(4);
    WatchedPool watched = PoolRegistry.watch("mail", mail);

    watched.retune("on call", "threads=8");
    OptionalInt queued = watched.stats().queued();
    // doc:end
    mail.shutdown();

    assertThat(((ThreadPoolExecutor) mail).getCorePoolSize()).isEqualTo(8);
    assertThat(queued).hasValue(0);
  }
}
