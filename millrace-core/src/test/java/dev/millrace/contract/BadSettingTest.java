package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.policy.Overload;
import dev.millrace.queue.WorkQueue;
import java.time.Duration;
import java.util.concurrent.ThreadPoolExecutor.DiscardOldestPolicy;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** A bad setting is refused by the call that makes it, by name and value. */
class BadSettingTest extends PoolFixture {
  private static final Duration NEGATIVE = Duration.ofSeconds(-7);

  @Test
  void builderRefusesBadValues() {
    assertBad(() -> builder().threads(0), "thread", "0");
    assertBad(() -> builder().threads(-3), "thread", "-3");
    assertBad(() -> builder().threads(-3, 4), "core", "-3");
    assertBad(() -> builder().threads(0, 0), "max", "0");
    assertBad(() -> builder().threads(57, 43), "core", "57", "max", "43");
    assertBad(() -> builder().queueCapacity(-3), "queueCapacity", "-3");
    assertBad(() -> builder().keepAlive(NEGATIVE), "keepAlive", "-7");
    assertBad(() -> builder().queueTimeout(NEGATIVE), "queueTimeout", "-7");
    assertBad(() -> builder().runTimeout(Duration.ZERO), "runTimeout", "0");
    assertBad(() -> MillraceExecutor.builder(" "), "name");
  }

  @Test
  void builderRefusesNulls() {
    assertNull(() -> MillraceExecutor.builder(null), "name");
    assertNull(() -> builder().keepAlive(null), "keepAlive");
    assertNull(() -> builder().growth(null), "growth");
    assertNull(() -> builder().whenFull(null), "whenFull");
    assertNull(() -> builder().onFailure(null), "onFailure");
    assertNull(() -> builder().threadFactory(null), "threadFactory");
    assertNull(() -> builder().queueTimeout(null), "queueTimeout");
    assertNull(() -> builder().runTimeout(null), "runTimeout");
    assertNull(() -> builder().context(null), "context");
  }

  @Test
  void daemonAndThreadFactoryExcludeEachOther() {
    assertBad(() -> builder().daemon(true).threadFactory(factory), "daemon", "threadFactory");
    assertBad(() -> builder().threadFactory(factory).daemon(false), "daemon", "threadFactory");
  }

  @Test
  void byPriorityAndDiscardOldestExcludeEachOther() {
    String[] both = {"byPriority", "discardOldest"};

    assertBad(() -> builder().byPriority().whenFull(Overload.discardOldest()), both);
    assertBad(() -> builder().whenFull(Overload.discardOldest()).byPriority(), both);
    assertBad(() -> builder().byPriority().whenFull(new DiscardOldestPolicy()), both);
    MillraceExecutor pool = build(builder().byPriority());
    assertBad(() -> pool.setRejectedExecutionHandler(Overload.discardOldest()), both);
    assertThat(pool.getRejectedExecutionHandler()).isEqualTo(Overload.reject());
  }

  @Test
  void refusedCallLeavesTheBuilderAsItWas() {
    ExecutorBuilder builder = builder().threads(2, 3).byPriority();
    assertBad(() -> builder.threads(5, 4));
    assertBad(() -> builder.whenFull(Overload.discardOldest()));

    MillraceExecutor pool = build(builder);

    assertSize(pool, 2, 3);
    assertThat(pool.getRejectedExecutionHandler()).isEqualTo(Overload.reject());
  }

  @Test
  void constructorsAndSettersSayWhatIsWrong() {
    MillraceExecutor pool = build(builder().threads(21, 43));

    assertBad(() -> new MillraceExecutor(-3, 1, 1, SECONDS, new WorkQueue<>(1)), "core", "-3");
    assertBad(() -> pool.setCorePoolSize(57), "core", "57", "43");
    assertBad(() -> pool.setMaximumPoolSize(19), "max", "19", "21");
    assertBad(() -> pool.setKeepAliveTime(-7, SECONDS), "keepAlive", "-7");
    assertBad(() -> pool.resize(57, 19), "57", "19");
    assertBad(() -> pool.setQueueCapacity(-3), "queueCapacity", "-3");
  }

  @Test
  void factoriesAndPoliciesRefuseBadValues() {
    assertBad(() -> Pools.fixed(name, 0), "thread", "0");
    assertBad(() -> Pools.cached(name, -3), "max", "-3");
    assertNull(() -> Pools.single(null), "name");
    assertBad(() -> Overload.block(NEGATIVE), "timeout", "-7");
    assertBad(() -> Overload.block(Duration.ZERO), "timeout", "0");
    assertNull(() -> Overload.block(null), "timeout");
    assertNull(() -> Overload.fallback(null), "executor");
  }

  private static void assertBad(ThrowingCallable call, String... named) {
    String message = assertThatIllegalArgumentException().isThrownBy(call).actual().getMessage();
    for (String part : named) {
      assertThat(message).containsIgnoringCase(part);
    }
  }

  private static void assertNull(ThrowingCallable call, String setting) {
    assertThatNullPointerException()
        .isThrownBy(call)
        .withMessageContaining(setting)
        .withMessageNotContaining("Cannot invoke");
  }
}
