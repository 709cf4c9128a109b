package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SEVERAL_TICKS;
import static dev.millrace.reliability.Tasks.pause;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.spin;
import static dev.millrace.reliability.Tasks.throwing;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A thread that cannot be started costs no task and no slot. */
class ThreadStartFailureTest extends PoolFixture {
  enum Fault {
    FACTORY_RETURNS_NULL,
    FACTORY_THROWS,
    START_THROWS
  }

  private final OutOfMemoryError exhausted = new OutOfMemoryError("no more threads");
  private final AtomicInteger attempts = new AtomicInteger();
  private volatile Fault fault;

  static Stream<Arguments> throwingFaults() {
    return everyDoorWith(Fault.FACTORY_THROWS, Fault.START_THROWS);
  }

  static Stream<Arguments> faults() {
    return everyDoorWith((Object[]) Fault.values());
  }

  @ParameterizedTest
  @MethodSource("throwingFaults")
  void callThatThrewNeverRunsItsTask(Door door, Fault kind) {
    for (int core = 0; core <= 1; core++) {
      MillraceExecutor pool = open(door.threads(core, 1).threadFactory(this::newThread));
      AtomicBoolean ran = new AtomicBoolean();
      fault = kind;

      assertThatThrownBy(() -> pool.execute(() -> ran.set(true))).isSameAs(exhausted);

      assertThat(pool.getPoolSize()).isZero();
      assertThat(pool.getActiveCount()).isZero();
      assertThat(pool.getTaskCount()).isZero();
      fault = null;
      assertStillWorks(pool);
      PoolStats stats = finish(pool);
      assertThat(ran).isFalse();
      assertThat(stats.rejected()).isOne();
      assertThat(stats.total()).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @MethodSource("faults")
  void acceptedTaskRunsAfterTheRecoveryWithNoFurtherSubmission(Door door, Fault kind) {
    MillraceExecutor pool = open(door.threads(1).threadFactory(this::newThread));
    fault = Fault.FACTORY_RETURNS_NULL;
    Future<String> accepted = pool.submit(() -> "ran");
    fault = kind;
    int before = attempts.get();
    eventually("the start was tried again", () -> attempts.get() > before);
    pools.log().await(pool.name(), "could not start a thread");

    fault = null;

    assertThat(resultOf(accepted)).isEqualTo("ran");
    assertThat(finish(pool).largestThreads()).isOne();
  }

  @Test
  void taskThatReachesTheQueueOnlyAfterTheRetryStillGetsAThread() {
    var slowToOffer =
        new LinkedBlockingQueue<Runnable>() {
          @Override
          public boolean offer(Runnable task) {
            fault = null;
            pause(SEVERAL_TICKS);
            return super.offer(task);
          }
        };
    MillraceExecutor pool =
        pools.manage(new MillraceExecutor(1, 1, 1, MINUTES, slowToOffer, this::newThread));
    fault = Fault.FACTORY_RETURNS_NULL;

    assertThat(resultOf(pool.submit(() -> "ran"))).isEqualTo("ran");
  }

  @EveryDoor
  void acceptedTaskRunsIfTheRecoveryComesAfterShutdown(Door door) {
    MillraceExecutor pool = open(door.threads(1).threadFactory(this::newThread));
    fault = Fault.FACTORY_RETURNS_NULL;
    Future<String> accepted = pool.submit(() -> "ran");
    pool.shutdown();
    assertThat(pool.isTerminated()).isFalse();

    fault = null;

    assertThat(resultOf(accepted)).isEqualTo("ran");
    assertThat(finish(pool).succeeded()).isOne();
  }

  @EveryDoor
  void queuedTaskGetsTheMissingThreadWhileAnotherWorkerIsStuck(Door door) {
    MillraceExecutor pool = open(door.threads(2).threadFactory(this::newThread));
    Gate gate = occupy(pool, 1);
    fault = Fault.FACTORY_RETURNS_NULL;
    pool.execute(gate);

    fault = null;

    gate.awaitArrivals(2);
  }

  @EveryDoor
  void blockedSubmitterGetsAThreadAfterTheRecovery(Door door) {
    MillraceExecutor pool =
        open(
            door.threads(1)
                .queueCapacity(0)
                .whenFull(Overload.block())
                .threadFactory(this::newThread));
    fault = Fault.FACTORY_RETURNS_NULL;
    Background<Future<String>> submitter = Background.call(() -> pool.submit(() -> "ran")).parked();

    fault = null;

    assertThat(resultOf(submitter.join())).isEqualTo("ran");
  }

  @EveryDoor
  void shutdownNowEndsAPoolThatNeverGotAThread(Door door) {
    MillraceExecutor pool = open(door.threads(1).threadFactory(this::newThread));
    fault = Fault.FACTORY_RETURNS_NULL;
    pool.execute(NOTHING);

    assertThat(pool.shutdownNow()).containsExactly(NOTHING);

    assertThat(finish(pool).returned()).isOne();
  }

  @EveryDoor
  void randomFailuresLoseNoTaskAndLeakNoSlot(Door door) {
    MillraceExecutor pool =
        open(door.threads(0, 3).keepAlive(Duration.ofNanos(1)).threadFactory(this::newThread));
    AtomicInteger accepted = new AtomicInteger();
    AtomicInteger runs = new AtomicInteger();
    Fault[] choices = Arrays.copyOf(Fault.values(), 6);

    inParallel(
        3,
        () -> {
          for (int i = 0; i < 200; i++) {
            fault = choices[ThreadLocalRandom.current().nextInt(choices.length)];
            if (catchThrowable(() -> pool.execute(runs::incrementAndGet)) == null) {
              accepted.incrementAndGet();
            }
            spin(Duration.ofNanos(200_000));
          }
        });
    fault = null;

    eventually("the accepted tasks have run", () -> runs.get() >= accepted.get());
    eventually("the workers have retired", () -> pool.getPoolSize() == 0);
    pool.resize(3, 3);
    occupy(pool).open();
    assertThat(finish(pool).total()).isEqualTo(3 * 200 + 3);
    assertThat(runs).hasValue(accepted.get());
  }

  @EveryDoor
  void threadThatDiesBeforeItReachesThePoolsCodeIsReplaced(Door door) {
    ThreadFactory quiet = Tasks.threadsReportingTo(thrown -> {});
    ThreadFactory setUpFailsOnce =
        worker -> quiet.newThread(attempts.getAndIncrement() == 0 ? throwing(boom) : worker);
    MillraceExecutor pool = open(door.threads(1).threadFactory(setUpFailsOnce));

    assertThat(resultOf(pool.submit(() -> "ran"))).isEqualTo("ran");

    assertThat(finish(pool).total()).isOne();
  }

  private Thread newThread(Runnable worker) {
    Fault now = fault;
    attempts.incrementAndGet();
    if (now == null) {
      return new Thread(worker);
    }
    return switch (now) {
      case FACTORY_RETURNS_NULL -> null;
      case FACTORY_THROWS -> throw exhausted;
      case START_THROWS ->
          new Thread(worker) {
            @Override
            public synchronized void start() {
              throw exhausted;
            }
          };
    };
  }
}
