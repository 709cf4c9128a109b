package dev.millrace.config;

import static dev.millrace.config.Documents.pool;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import dev.millrace.config.internal.SettingsApplier;
import dev.millrace.stats.SourceStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The test polls the file itself, so nothing here depends on time. */
class FilePollerTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  @TempDir Path folder;

  private Path file;
  private SettingsApplier applier;
  private FilePoller poller;
  private MillraceExecutor orders;

  @BeforeEach
  void follow() throws IOException {
    orders = MillraceExecutor.builder("orders").threads(1, 2).queueCapacity(5).build();
    file = Files.writeString(folder.resolve("pools.yaml"), sized(4, 40));
    applier = new SettingsApplier(file.toString(), any -> true);
    poller = new FilePoller(file, applier);
  }

  @AfterEach
  void stop() {
    applier.tuner().close();
  }

  @Test
  void changeIsAppliedOnceItHasSettledAndIsLoggedWithItsSource() throws IOException {
    Files.writeString(file, sized(8, 80));
    poll(FilePoller.POLLS_TO_SETTLE);
    assertSized(4, 40);

    poll(1);

    assertSized(8, 80);
    assertThat(fixture.messages())
        .anySatisfy(
            line ->
                assertThat(line).contains("\"orders\"", "max-threads", "4 to 8", file.toString()));
  }

  @Test
  void everyKindOfRefusalShowsInTheRegistryUntilTheFileIsGoodAgain() throws IOException {
    for (String bad :
        List.of("millrace: [", "", "millrace: {pools: {orders: {core-threads: 99}}}")) {
      Files.writeString(file, bad);
      assertRefusedUntilRepaired();
    }
    Files.delete(file);
    assertRefusedUntilRepaired();
  }

  private void assertRefusedUntilRepaired() throws IOException {
    poll(FilePoller.POLLS_TO_SETTLE_IF_SHORTER + 1);
    SourceStatus refused = status();
    assertThat(poller.error()).contains(file + ": " + refused.refusal().orElseThrow().reason());
    poll(2);
    assertThat(status()).isEqualTo(refused);

    Files.writeString(file, sized(4, 40));
    settle();
    assertThat(status().refusal()).isEmpty();
  }

  private SourceStatus status() {
    return PoolRegistry.sources().stream()
        .filter(status -> status.source().equals(file.toString()))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void watchedPoolFollowsTheFile() throws IOException {
    var pool = new ThreadPoolExecutor(1, 2, 0, TimeUnit.SECONDS, new SynchronousQueue<>());
    try (WatchedPool watched = PoolRegistry.watch("legacy", pool)) {
      Files.writeString(file, "millrace: {pools: {legacy: {threads: 6}}}");
      poll(FilePoller.POLLS_TO_SETTLE_IF_SHORTER + 1);

      assertThat(watched.stats().coreThreads()).hasValue(6);
      assertThat(applier.missingPools()).isEmpty();
    }
  }

  @Test
  void changeThatKeepsSizeAndTimeIsSeen() throws IOException {
    FileTime time = Files.getLastModifiedTime(file);
    Files.writeString(file, sized(5, 50));
    Files.setLastModifiedTime(file, time);
    settle();

    assertSized(5, 50);
  }

  @Test
  void followsAnEditorThatSavesByRename() throws IOException {
    for (int max = 5; max <= 6; max++) {
      Files.move(file, folder.resolve("pools.yaml~" + max));
      poll(1);
      Files.move(Files.writeString(folder.resolve("new"), sized(max, 50)), file);
      settle();

      assertSized(max, 50);
    }
    assertThat(fixture.warnings()).isEmpty();
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void followsAConfigMapsSymlinkSwap() throws IOException {
    Files.delete(file);
    Files.createSymbolicLink(file, Path.of("..data/pools.yaml"));
    for (int max = 5; max <= 7; max++) {
      Path revision = Files.createDirectory(folder.resolve("..revision" + max));
      Files.writeString(revision.resolve("pools.yaml"), sized(max, 50));
      Path link = Files.createSymbolicLink(folder.resolve("..data_tmp"), revision.getFileName());
      Files.move(link, folder.resolve("..data"), ATOMIC_MOVE);
      settle();

      assertSized(max, 50);
    }
  }

  @Test
  void noPrefixOfAFileThatIsBeingWrittenIsApplied() throws IOException {
    String whole = sized(32, 3200);
    for (int length = 0; length < whole.length(); length++) {
      Files.writeString(file, whole.substring(0, length));
      poll(FilePoller.POLLS_TO_SETTLE_IF_SHORTER);
      assertSized(4, 40);
    }
    Files.writeString(file, whole);
    settle();

    assertSized(32, 3200);
    assertThat(fixture.warnings()).isEmpty();
  }

  @Test
  void removedKeyGoesBackToWhatTheCodeGave() throws IOException {
    Files.writeString(file, pool("orders", "max-threads: 4"));
    settle();
    assertSized(4, 5);

    Files.writeString(file, "millrace:\n  pools:\n");
    settle();
    assertSized(2, 5);
  }

  @Test
  void badFileChangesNothingAndIsLoggedOnce() throws IOException {
    Files.writeString(file, pool("orders", "max-threads: 9", "queue-capasity: 90"));

    assertRefusedOnce("queue-capasity", "\"90\"", "queue-capacity?");
  }

  @Test
  void emptyFileChangesNothing() throws IOException {
    Files.writeString(file, "");

    assertRefusedOnce("It is empty.");
  }

  @Test
  void missingFileChangesNothing() throws IOException {
    Files.delete(file);

    assertRefusedOnce("It does not exist.");
  }

  @Test
  void directoryInTheFilesPlaceChangesNothing() throws IOException {
    Files.delete(file);
    Files.createDirectory(file);

    assertRefusedOnce("not a regular file");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void namedPipeInTheFilesPlaceIsNotOpened() throws Exception {
    Files.delete(file);
    assertThat(new ProcessBuilder("mkfifo", file.toString()).start().waitFor()).isZero();

    assertRefusedOnce("not a regular file");
  }

  @Test
  void oversizedFileChangesNothing() throws IOException {
    Files.writeString(file, sized(9, 90) + "#".repeat(2 * 1024 * 1024));

    assertRefusedOnce("larger than 1 MB");
  }

  @Test
  void settingThatCannotChangeLiveIsRefusedByName() throws IOException {
    Files.writeString(file, pool("orders", "max-threads: 9", "daemon: true"));

    assertRefusedOnce("daemon");
  }

  @Test
  void badEntryForOnePoolChangesNoOther() throws IOException {
    try (MillraceExecutor mail = MillraceExecutor.builder("mail").threads(1).build()) {
      Files.writeString(file, sized(9, 90) + "    mail: {core-threads: 3, max-threads: 2}\n");

      assertRefusedOnce("mail", "core-threads", "3");
      assertThat(mail.getCorePoolSize()).isEqualTo(1);
    }
  }

  @Test
  void poolThatDoesNotExistIsReportedOnce() throws IOException {
    Files.writeString(file, sized(9, 90) + "    odrers: {threads: 3}\n");
    settle();
    settle();

    assertSized(9, 90);
    assertThat(fixture.warnings())
        .singleElement()
        .asString()
        .contains(file.toString(), "do not exist: [odrers]");
  }

  @Test
  void missingPoolIsNotReportedWhileTheApplicationIsStarting() throws IOException {
    orders.close();
    settle();
    settle();
    assertThat(fixture.warnings()).isEmpty();

    MillraceExecutor mail = MillraceExecutor.builder("mail").threads(1).build();
    settle();
    mail.close();

    assertThat(fixture.warnings()).singleElement().asString().contains("do not exist: [orders]");
  }

  @Test
  void laneThatPassesForAPoolIsReportedWithTheRightKey() throws IOException {
    Files.writeString(file, "millrace.pools.orders.lanes.db.queue-capacity: 5\n");
    settle();
    settle();

    assertThat(fixture.warnings())
        .singleElement()
        .asString()
        .contains("do not exist: [orders.lanes.db]", "millrace.lanes.POOL.LANE");
  }

  @Test
  void unexpectedFailureIsAnErrorAndIsLoggedOnce() {
    for (int i = 0; i < 2; i++) {
      applier.applyIfNew(
          "revision",
          "The revision",
          () -> {
            throw new IllegalStateException("broken");
          });
      applier.checkNewPools();
    }

    assertThat(poller.error()).get().asString().contains("IllegalStateException: broken");
    assertThat(fixture.warnings()).containsExactly("The revision could not be applied.");
    assertSized(4, 40);
  }

  @Test
  void editThatChangesNoSettingSaysSo() throws IOException {
    Files.writeString(file, sized(4, 40) + "port: 99\n");
    settle();

    assertThat(fixture.messages()).last().asString().endsWith("Settings changed: 0.");
  }

  @Test
  void defaultsThatReachNoPoolAreReported() throws IOException {
    Files.writeString(file, "millrace.defaults.max-threads: 9\n");
    settle();
    settle();

    assertThat(fixture.warnings()).singleElement().asString().contains(file + " names no pool");
  }

  @Test
  void laterPoolThatRefusesItsSettingsIsAnErrorUntilItTakesThem() throws IOException {
    Files.writeString(file, sized(4, 40) + "    mail: {max-threads: 4}\n");
    settle();
    try (MillraceExecutor mail = MillraceExecutor.builder("mail").threads(8, 32).build()) {
      settle();
      assertThat(poller.error()).get().asString().contains(file.toString(), "mail", "(4)");

      mail.setCorePoolSize(2);
      settle();

      assertThat(mail.getMaximumPoolSize()).isEqualTo(4);
      assertThat(poller.error()).isEmpty();
    }
  }

  @Test
  void fileThatStaysTheSameUndoesNothing() {
    orders.retune("the operator", Map.of("max-threads", "9"));
    orders.setQueueCapacity(90);
    settle();

    assertSized(9, 90);
  }

  /** Also shows that a good file is applied afterwards. */
  private void assertRefusedOnce(String... phrases) throws IOException {
    settle();
    settle();

    assertSized(4, 40);
    assertThat(fixture.warnings())
        .singleElement()
        .asString()
        .contains(file.toString())
        .contains(phrases);
    assertThat(poller.error()).get().asString().contains(file.toString()).contains(phrases);

    Files.deleteIfExists(file);
    Files.writeString(file, sized(7, 70));
    settle();
    assertSized(7, 70);
    assertThat(poller.error()).isEmpty();
  }

  private static String sized(int maxThreads, int capacity) {
    return pool("orders", "max-threads: " + maxThreads, "queue-capacity: " + capacity);
  }

  private void assertSized(int maxThreads, int capacity) {
    assertThat(orders.getMaximumPoolSize()).isEqualTo(maxThreads);
    assertThat(orders.getQueue().remainingCapacity()).isEqualTo(capacity);
  }

  private void settle() {
    poll(FilePoller.POLLS_TO_SETTLE_IF_SHORTER + 1);
  }

  private void poll(int times) {
    for (int i = 0; i < times; i++) {
      poller.poll();
    }
  }
}
