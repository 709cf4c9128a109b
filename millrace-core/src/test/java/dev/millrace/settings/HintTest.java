package dev.millrace.settings;

import static dev.millrace.settings.Texts.document;
import static dev.millrace.settings.Texts.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An unknown key gets the right hint or none. */
class HintTest {
  private static String refusalOf(String line) {
    return catchThrowable(() -> document(line)).getMessage();
  }

  /** Returns the refusals of a key in each place where it can be given. */
  private static List<String> refusalsOf(String key) {
    return List.of(
        catchThrowable(() -> settings(key + "=4")).getMessage(),
        catchThrowable(() -> Setting.named(key)).getMessage(),
        refusalOf("defaults." + key + "=4"),
        refusalOf("pools.eu.orders." + key + "=4"));
  }

  @ParameterizedTest
  @CsvSource({
    "capacity-alarm, alarms.queue-full.threshold",
    "activeAlarm, alarms.threads-busy.threshold",
    "execute-time-out, alarms.slow-run.threshold",
    "rejectedHandler, when-full",
    "tryInterrupt, run-timeout",
    "virtual, virtual-threads",
    "min-threads, core-threads",
    "MAX_SIZE, max-threads",
    "keep-alive-seconds, keep-alive",
    "thread, threads",
    "mx-treads, max-threads",
    "queue-cap, queue-capacity",
    "queue-delay, max-queue-delay",
    "deamon, daemon",
    "alarm.stalled.treshold, alarms.stalled.threshold",
    "alarms.slow-run.enable, alarms.slow-run.enabled"
  })
  void nearKeyOrAnotherLibrarysGetsOurs(String typed, String meant) {
    assertThat(refusalsOf(typed)).allMatch(message -> message.matches(".*[ .]" + meant + "\\?"));
  }

  @Test
  void keyWithNoCounterpartGetsTheListOfKeysAndNoGuess() {
    String keys =
        """
        threadNamePrefix threadPoolName threadPoolAliasName threadPoolId executorType queueType
        blockingQueue unit fair maxFreeMemory rejectEnhanced notifyEnabled notifyItems platformIds
        waitForTasksToCompleteOnShutdown awaitTerminationSeconds preStartAllCoreThreads
        taskWrapperNames alarm nodes name size priority thread-priority timeout read-timeout
        lock-timeout conn-timeout rpc-timeout idle-timeout io-threads cpu-threads max-retries
        max-tasks max-idle max core core-t queue block run auto enabled group growth-rate language
        lane-count a 1 线程数
        """;
    for (String key : keys.strip().split("\\s+", -1)) {
      assertThat(refusalsOf(key))
          .allSatisfy(
              message ->
                  assertThat(message)
                      .contains(key, "is not a setting. A pool has threads, core-threads,")
                      .doesNotContain("Did you mean"));
    }
  }

  @Test
  void everySingleSlipAfterTheFirstLetterOfEveryKeyIsRecognised() {
    for (String key : Setting.keys()) {
      for (String typed : withOneSlip(key)) {
        if (Setting.find(typed) == null) {
          assertThat(Hints.poolKey(typed)).as(typed).isEqualTo(key);
        }
      }
    }
  }

  @Test
  void noDoubleSlipIsTakenForAnotherKey() {
    for (String key : List.of("max-threads", "core-timeout", "run-timeout")) {
      for (String once : withOneSlip(key)) {
        for (String twice : withOneSlip(once)) {
          assertThat(Hints.poolKey(twice)).as(twice).isIn(key, null);
        }
      }
    }
  }

  private static List<String> withOneSlip(String key) {
    List<String> typos = new ArrayList<>();
    for (int i = 1; i < key.length(); i++) {
      String before = key.substring(0, i);
      String after = key.substring(i + 1);
      char letter = key.charAt(i);
      typos.addAll(List.of(before + after, before + letter + letter + after, before + 'e' + after));
      if (!after.isEmpty()) {
        typos.add(before + after.charAt(0) + letter + after.substring(1));
      }
    }
    return typos;
  }

  @ParameterizedTest
  @CsvSource({
    "pools.a.alarms.stalled, An alarm's key is alarms.KIND.enabled",
    "pools.a.alarms.stalled.disabled, An alarm's key is alarms.KIND.enabled",
    "defaults.alarms.liveness.threshold, 'for queue-full, threads-busy,'",
    "lanes.a.db.threads, 'A lane has max-concurrency, max-rate,'",
    "lanes.a.db.max-size, 'A lane has max-concurrency, max-rate,'",
    "lanes.a.db.max-ratio, 'A lane has max-concurrency, max-rate,'",
    "executors.a.threads, A key starts with millrace.pools",
    "tools.a.threads, A key starts with millrace.pools"
  })
  void unknownAlarmLaneKeyOrSectionGetsItsOwnList(String key, String advice) {
    assertThat(refusalOf(key + "=4")).contains(advice).doesNotContain("Did you mean");
  }

  @Test
  void bareTimeLimitIsToldApartFromAnAlarm() {
    assertThat(refusalOf("pools.a.runTimeout=200"))
        .endsWith("fails tasks. For an alarm alone, use alarms.slow-run.threshold.");
    assertThat(refusalOf("pools.a.queueTimeout=200")).endsWith("alarms.slow-wait.threshold.");
    assertThat(refusalOf("pools.a.keep-alive=200")).doesNotContain("alarm");
  }

  @ParameterizedTest
  @ValueSource(strings = {"sesame", "48151623", "7up", "https://chat.example/hook?key=1"})
  void valueOfAnUnknownKeyIsNotRepeatedIfItCouldBeASecret(String secret) {
    assertThat(refusalOf("pools.console.token=" + secret))
        .startsWith("millrace.pools.console.token is not a setting.")
        .doesNotContain(secret);
  }
}
