package dev.millrace.config;

import static dev.millrace.config.Documents.pool;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.settings.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class SettingsFileTest {
  private static final Duration OFTEN = Duration.ofMillis(5);

  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path folder;

  @Test
  void buildsPoolsFromTheExampleFile() throws Exception {
    Path file = Path.of("../examples/settings.yaml");
    // doc:start
    try (SettingsFile settings = SettingsFile.follow(file);
        MillraceExecutor orders = settings.executor("orders").build();
        MillraceExecutor thumbnails = MillraceExecutor.builder("thumbnails").build()) {
      serve(orders, thumbnails); // Both have the file's settings, and follow it as it changes.
    }
    // doc:end
  }

  private static void serve(MillraceExecutor orders, MillraceExecutor thumbnails) throws Exception {
    assertThat(orders.getCorePoolSize()).isEqualTo(8);
    assertThat(orders.getKeepAliveTime(TimeUnit.SECONDS)).isEqualTo(30);
    assertThat(orders.submit(() -> 42).get()).isEqualTo(42);
    assertThat(thumbnails.getMaximumPoolSize()).isEqualTo(64);
  }

  @Test
  void poolsGetTheSettingsThatCannotChangeLater() throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("pools.properties"),
            "millrace.defaults.daemon=true\nmillrace.pools.work=\nmillrace.pools.jobs.threads=3");
    try (SettingsFile settings = SettingsFile.follow(file);
        MillraceExecutor work = settings.executor("work").build();
        MillraceScheduler jobs = settings.scheduler("jobs").build()) {
      assertThat(work.submit(() -> Thread.currentThread().isDaemon()).get()).isTrue();
      assertThat(jobs.submit(() -> Thread.currentThread().isDaemon()).get()).isTrue();
      assertThat(jobs.getCorePoolSize()).isEqualTo(3);
    }
  }

  @Test
  void followsAtItsOwnPace() throws IOException {
    try (SettingsFile settings = SettingsFile.follow(save(pool("a", "threads: 1")));
        MillraceExecutor pool = settings.executor("a").build()) {
      save(pool("a", "threads: 2"));

      eventually(() -> assertThat(pool.getCorePoolSize()).isEqualTo(2));
    }
  }

  @Test
  void growingAndShrinkingABusyPoolLosesNoTask() throws Exception {
    CountDownLatch gate = new CountDownLatch(1);
    Path file = save(pool("a", "threads: 2", "queue-capacity: 100"));
    try (SettingsFile settings = SettingsFile.follow(file, OFTEN)) {
      MillraceExecutor pool = settings.executor("a").build();
      List<Future<Boolean>> tasks = new ArrayList<>();
      for (int i = 0; i < 100; i++) {
        tasks.add(pool.submit(() -> gate.await(50, TimeUnit.SECONDS)));
      }

      save(pool("a", "threads: 8", "queue-capacity: 100"));
      eventually(() -> assertThat(pool.getActiveCount()).isEqualTo(8));
      save(pool("a", "threads: 1", "queue-capacity: 1"));
      eventually(() -> assertThat(pool.getMaximumPoolSize()).isEqualTo(1));
      gate.countDown();

      for (Future<Boolean> task : tasks) {
        assertThat(task.get()).isTrue();
      }
    }
  }

  @Test
  void badFileAtTheStartThrowsWithItsName() throws IOException {
    Path bad = save(pool("a", "threads: many"));
    Path absent = folder.resolve("absent.yaml");

    assertThatThrownBy(() -> SettingsFile.follow(bad))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll(bad.toString(), "millrace.pools.a.threads", "\"many\"");
    assertThatThrownBy(() -> SettingsFile.follow(absent))
        .hasMessage(absent + ": It does not exist.");
  }

  @Test
  void settingsThatDoNotFitASchedulerThrowWithTheFilesName() throws IOException {
    Path file = save(pool("jobs", "when-full: caller-runs"));
    try (SettingsFile settings = SettingsFile.follow(file)) {
      assertThatThrownBy(settings.scheduler("jobs")::build)
          .isInstanceOf(SettingsException.class)
          .hasMessageContainingAll(file.toString(), "caller-runs");
    }
  }

  @Test
  void poolThatIsNeverBuiltIsReportedAndSoIsARefusal() throws IOException {
    try (SettingsFile settings = SettingsFile.follow(save(pool("ghost")), OFTEN)) {
      assertThat(settings.missingPools()).containsExactly("ghost");
      eventually(
          () -> assertThat(fixture.warnings()).singleElement().asString().contains("[ghost]"));

      save(pool("ghost", "threads: 0"));
      eventually(() -> assertThat(settings.error()).get().asString().contains("\"0\""));
    }
  }

  @Test
  void closeEndsTheThreadAndLeavesPoolsAsTheyAre() throws Exception {
    SettingsFile settings = SettingsFile.follow(save(pool("a", "threads: 3")));
    MillraceExecutor pool = settings.executor("a").build();
    assertThat(Fixture.followingThreads()).singleElement().matches(Thread::isDaemon);

    settings.close();
    settings.close();

    assertThat(Fixture.followingThreads()).isEmpty();
    assertThat(pool.getMaximumPoolSize()).isEqualTo(3);
    assertThat(pool.submit(() -> 42).get()).isEqualTo(42);
    assertThat(MillraceExecutor.builder("a").threads(1).build().getMaximumPoolSize()).isEqualTo(1);
  }

  @Test
  void strayInterruptDoesNotEndTheFollowing() throws IOException {
    try (SettingsFile settings = SettingsFile.follow(save(pool("a", "threads: 1")), OFTEN);
        MillraceExecutor pool = settings.executor("a").build()) {
      Fixture.followingThreads().get(0).interrupt();
      save(pool("a", "threads: 2"));

      eventually(() -> assertThat(pool.getCorePoolSize()).isEqualTo(2));
    }
  }

  @Test
  void errorOnItsThreadDoesNotEndTheFollowing() throws IOException {
    try (SettingsFile settings = SettingsFile.follow(save(pool("a", "threads: 1")), OFTEN);
        MillraceExecutor pool = settings.executor("a").build()) {
      fixture.failToLog("was applied", new LinkageError("for a moment"));
      save(pool("a", "threads: 2"));
      eventually(() -> assertThat(pool.getCorePoolSize()).isEqualTo(2));

      save(pool("a", "threads: 3"));

      eventually(() -> assertThat(pool.getCorePoolSize()).isEqualTo(3));
    }
  }

  private Path save(String text) throws IOException {
    Path draft = Files.writeString(folder.resolve("draft"), text);
    return Files.move(draft, folder.resolve("pools.yaml"), ATOMIC_MOVE);
  }

  private static void eventually(ThrowingRunnable assertions) {
    Awaitility.await().pollInterval(OFTEN).atMost(20, TimeUnit.SECONDS).untilAsserted(assertions);
  }
}
