package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.throwing;
import static dev.millrace.reliability.Tasks.tryExecute;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Background;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Loads that would fill a heap of 64 MB many times over if the pool kept what it should not. */
@Timeout(180)
@Tag("slow")
class SmallHeapTest {
  enum Load {
    /** The workers are blocked, and a producer of 1 KB tasks never stops. */
    ENDLESS_PRODUCER {
      @Override
      void run() {
        Gate gate = new Gate();
        for (MillraceExecutor pool :
            List.of(
                PoolFixture.builder().threads(1, 256).build(),
                Door.CONSTRUCTOR.threads(2).build())) {
          flood(pool, gate);
          assertThat(pool.stats().rejected())
              .isEqualTo(100_000 - pool.getMaximumPoolSize() - 10_000);
        }
        // How far a self-sizing pool has grown by the last task depends on the machine.
        MillraceExecutor selfSizing = PoolFixture.builder().build();
        flood(selfSizing, gate);
        eventually(() -> selfSizing.stats().rejected() + selfSizing.getTaskCount() == 100_000);
        assertThat(selfSizing.getTaskCount()).isBetween(10_001L, 10_256L);

        MillraceExecutor fixed = Pools.fixed("fixed", 2);
        Background<?> producer =
            Background.run(() -> numbers(100_000).forEach(i -> fixed.execute(heavy(gate))));
        eventually(() -> fixed.getQueue().remainingCapacity() == 0);
        assertThat(producer.parked().isDone()).isFalse();
      }
    },

    /** Behind one live task, ten million are submitted and cancelled. */
    CANCELS_BEHIND_A_LIVE_TASK {
      @Override
      void run() {
        cancelBehindALiveTask(PoolFixture.builder().threads(1).build(), 10_000_000);
        cancelBehindALiveTask(Door.CONSTRUCTOR.threads(1).build(), 10_000_000);
        cancelBehindALiveTask(PoolFixture.builder().threads(1).byPriority().build(), 2_000_000);
        cancelBehindALiveTask(
            PoolFixture.builder().threads(1).queueTimeout(NEVER).build(), 2_000_000);
      }
    },

    /** Steps are kept in order by chaining each to the last, and only the newest stage is held. */
    ENDLESS_CHAIN_OF_STAGES {
      @Override
      void run() {
        CompletableFuture<Integer> tail = PoolFixture.builder().build().supply(() -> 0);
        tail.join();
        for (int i = 0; i < 4_000_000; i++) {
          CompletableFuture<Integer> step = new CompletableFuture<>();
          tail = tail.thenCompose(count -> step);
          step.complete(i + 1);
        }
        assertThat(tail.join()).isEqualTo(4_000_000);
      }
    },

    /** Map has items or results of 256 KB, and a consumer that is quick, slow, or held up. */
    LARGE_RESULTS {
      @Override
      void run() {
        MillraceExecutor pool = PoolFixture.builder().threads(2).build();
        List<Integer> items = Stream.iterate(0, i -> i + 1).limit(4_000).toList();
        Consumer<Integer> sometimesSlow =
            i -> LockSupport.parkNanos(i % 1_000 == 0 ? 200_000_000 : 0);
        Iterator<Integer> positions = items.iterator();

        pool.map(items, i -> new byte[8 * BULK])
            .forEach(r -> sometimesSlow.accept(positions.next()));
        Stream<byte[]> large = items.stream().map(i -> new byte[8 * BULK]);
        assertThat(pool.map(large, item -> item).count()).isEqualTo(items.size());
        Function<Integer, byte[]> heldUp =
            i -> {
              sometimesSlow.accept(i);
              return new byte[8 * BULK];
            };
        assertThat(pool.map(items, heldUp).count()).isEqualTo(items.size());
        Stream<Integer> endless = Stream.iterate(0, i -> i + 1);
        assertThat(pool.map(endless, i -> i).skip(10_000_000).findFirst()).contains(10_000_000);
      }
    },

    /** Tasks finish or fail, and nobody looks at them again. */
    FORGOTTEN_WORK {
      @Override
      void run() throws Exception {
        MillraceExecutor pool =
            PoolFixture.builder().threads(2).queueCapacity(100).whenFull(Overload.block()).build();
        pool.forEach(() -> Stream.generate(() -> new byte[BULK]).limit(3_000).iterator(), i -> {});
        for (int i = 0; i < 3_000; i++) {
          pool.supply(() -> new byte[BULK], NEVER);
        }
        for (int i = 0; i < 100_000; i++) {
          pool.submit(heavy(throwing(new IOException("forgotten"))));
        }
        pool.close();
        assertThat(pool.stats().total()).isEqualTo(106_000);
      }
    };

    private static final int BULK = 32 * 1024;

    abstract void run() throws Exception;

    public static void main(String[] arguments) throws Exception {
      int status = 1;
      try {
        valueOf(arguments[0]).run();
        System.out.println("the heap held");
        status = 0;
      } catch (Exception | AssertionError e) {
        System.out.println(e);
      } finally {
        System.exit(status); // Workers are still blocked.
      }
    }

    private static void flood(MillraceExecutor pool, Gate gate) {
      for (int i = 0; i < 100_000; i++) {
        tryExecute(pool, heavy(gate));
      }
    }

    private static Runnable heavy(Runnable body) {
      byte[] payload = new byte[1024];
      return () -> {
        payload[0]++;
        body.run();
      };
    }

    private static void cancelBehindALiveTask(MillraceExecutor pool, int count) {
      Gate gate = new Gate();
      pool.execute(gate);
      gate.awaitArrivals(1);
      Future<String> live = pool.submit(() -> "ran");
      for (int i = 0; i < count; i++) {
        pool.submit(NOTHING).cancel(false);
      }
      assertThat(pool.stats().cancelled()).isEqualTo(count);
      gate.open();
      assertThat(resultOf(live)).isEqualTo("ran");
    }
  }

  @ParameterizedTest
  @EnumSource(Load.class)
  void heapHolds(Load load) throws Exception {
    List<String> flags = List.of("-Xmx64m", "-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError");

    assertThat(ForkedJvm.run(Load.class, flags, load.name()).outputOfSuccess())
        .contains("the heap held");
  }
}
